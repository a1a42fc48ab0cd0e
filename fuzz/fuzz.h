/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FUZZ_H
#define __PERF_FUZZ_H

#include <assert.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/types.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The part of an input that is not used yet. Past its end it reads as zeros. */
struct fuzz_input {
	const u8 *data;
	size_t size;
};

static inline u64 fuzz_input__take(struct fuzz_input *input, size_t bytes)
{
	u64 value = 0;

	bytes = min(bytes, input->size);
	memcpy(&value, input->data, bytes);
	input->data += bytes;
	input->size -= bytes;
	return value;
}

/* Make the file at @fd hold the input and nothing else. */
static inline void fuzz__fill_file(int fd, const u8 *data, size_t size)
{
	if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
}

#endif /* __PERF_FUZZ_H */

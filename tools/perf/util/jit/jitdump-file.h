/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_JITDUMP_FILE_H
#define __PERF_JIT_JITDUMP_FILE_H

#include <stdbool.h>
#include <stdio.h>

#include "jitdump.h"

/**
 * struct jitdump_file - Parses a jit-PID.dump file of either byte order.
 * @in: The stream, which stays the caller's. It may be moved to the start of a record.
 * @header: The file's header, in our byte order.
 * @needs_swap: The file has the other byte order. Code and unwind tables are left in it.
 * @record: The last record that was read.
 * @room: The bytes allocated for @record.
 */
struct jitdump_file {
	FILE *in;
	struct jitheader header;
	bool needs_swap;
	union jr_entry *record;
	size_t room;
};

/**
 * jitdump_file__init() - Read the header, and go to the first record.
 * @file: Filled in. It needs jitdump_file__exit() only on success.
 * @in: The dump, at any position.
 *
 * Return: 0, -ENODATA if the header is not all there, or -EINVAL if it is none.
 */
int jitdump_file__init(struct jitdump_file *file, FILE *in);
void jitdump_file__exit(struct jitdump_file *file);

/**
 * jitdump_file__next() - Read a record.
 * @file: The dump, which the runtime may still be writing.
 *
 * Zeroes follow the record, so that a short one has all fields, and names end.
 *
 * Return: The record in our byte order, until the next call; or NULL at the
 * first one that is incomplete or malformed.
 */
union jr_entry *jitdump_file__next(struct jitdump_file *file);

#endif /* __PERF_JIT_JITDUMP_FILE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_FPRINT_H
#define __PERF_FPRINT_H

/*
 * For output that is written once per frame, where parsing a format costs more
 * than unwinding the frame did. Each returns the number of bytes, as fprintf() does,
 * but takes no lock: one thread at a time may write to the stream.
 */

#include <stdio.h>
#include <string.h>

#include <linux/types.h>

/* As "%s". */
static inline size_t fprint_str(FILE *fp, const char *str)
{
	size_t len = strlen(str);

	if (__builtin_constant_p(len) && len == 1)
		return putc_unlocked(*str, fp) != EOF;
	return fwrite_unlocked(str, 1, len, fp);
}

/* As "%s%*" PRIx64, for a @prefix of at most 8 bytes and a @width of at most 16. */
static inline size_t fprint_hex(FILE *fp, const char *prefix, int width, u64 value)
{
	char buf[8 + 16], *end = buf + sizeof(buf), *pos = end;

	do {
		*--pos = "0123456789abcdef"[value & 0xf];
		value >>= 4;
	} while (value);

	while (end - pos < width)
		*--pos = ' ';
	for (size_t i = strlen(prefix); i--; )
		*--pos = prefix[i];

	return fwrite_unlocked(pos, 1, end - pos, fp);
}

#endif /* __PERF_FPRINT_H */

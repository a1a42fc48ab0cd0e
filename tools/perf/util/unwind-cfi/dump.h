/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_DUMP_H
#define __PERF_UNWIND_CFI_DUMP_H

#include <stdbool.h>
#include <linux/types.h>

/* In place of a word that was not copied. It is no address, and has eight equal bytes. */
#define UNWIND_DUMP_HOLE	0xd3d3d3d3d3d3d3d3ULL

/**
 * struct unwind_dump - The stack memory that a sample holds.
 * @start: Its address, which is the sampled stack pointer.
 * @size: Its length. @data is padded to a multiple of eight bytes.
 * @data: The memory, in words of the host's byte order, as the session leaves it.
 */
struct unwind_dump {
	u64 start, size;
	const u64 *data;
};

/* Read a little-endian value of 1 to 8 bytes. Returns false if the dump lacks it. */
static inline bool unwind_dump__read(const struct unwind_dump *dump, u64 addr,
				     unsigned int size, u64 *val)
{
	u64 offset = addr - dump->start;
	unsigned int shift = offset % 8 * 8;

	if (offset >= dump->size || size > dump->size - offset ||
	    dump->data[offset / 8] == UNWIND_DUMP_HOLE ||
	    dump->data[(offset + size - 1) / 8] == UNWIND_DUMP_HOLE)
		return false;

	*val = dump->data[offset / 8] >> shift;
	if (shift + size * 8 > 64)
		*val |= dump->data[offset / 8 + 1] << (64 - shift);
	if (size < 8)
		*val &= (1ULL << size * 8) - 1;
	return true;
}

/* Have the CPU fetch the part of the dump that lies some frames above @addr. */
static inline void unwind_dump__prefetch(const struct unwind_dump *dump, u64 addr)
{
	/* In bytes: how far above, and the size of a cache line. */
	const unsigned int ahead = 512, line = 64;
	u64 offset = addr - dump->start + ahead;

	for (u64 end = offset + 4 * line; offset < end && offset < dump->size; offset += line)
		__builtin_prefetch((const char *)dump->data + offset);
}

#endif /* __PERF_UNWIND_CFI_DUMP_H */

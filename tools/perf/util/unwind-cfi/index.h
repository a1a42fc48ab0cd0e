/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_INDEX_H
#define __PERF_UNWIND_CFI_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct dso_image;

/* The code that one entry of an unwind table covers, as linked. */
struct cfi_range {
	u64 start, size;
};

/* The *@nr entries of .eh_frame or of .debug_frame, sorted, for the caller to free; or NULL. */
struct cfi_range *dso_image__cfi_ranges(const struct dso_image *image, bool eh_frame, size_t *nr);

/**
 * struct cfi_index - Where the entries of an unwind table start.
 * @table: The search table of .eh_frame_hdr, if it has a usable one.
 * @base: What the offsets in @table count from.
 * @ranges: Otherwise, the sorted entries.
 * @nr: The number of entries.
 *
 * That stands for "which function" without symbols. libdw does not tell.
 */
struct cfi_index {
	const u8 *table;
	u64 base;
	struct cfi_range *ranges;
	size_t nr;
};

/* Index .eh_frame, or else a .debug_frame that libdw has opened and so inflated. */
void cfi_index__init(struct cfi_index *index, const struct dso_image *image, bool eh_frame);
void cfi_index__exit(struct cfi_index *index);

/* The start of the last entry that starts at or before @addr; 0 if there is none. */
u64 cfi_index__find(const struct cfi_index *index, u64 addr);
/* The start of the first entry after that; 0 if there is none. */
u64 cfi_index__next(const struct cfi_index *index, u64 addr);

#endif /* __PERF_UNWIND_CFI_INDEX_H */

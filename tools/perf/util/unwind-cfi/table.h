/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_TABLE_H
#define __PERF_UNWIND_CFI_TABLE_H

#include <elfutils/libdw.h>

#include "u64-map.h"
#include "unwind-cfi/index.h"

struct cfi_rule;
struct unwind_arch;

/**
 * struct cfi_table - An .eh_frame or a .debug_frame. All zeroes is an empty one.
 * @image: The file that has it.
 * @cfi: libdw's handle of it.
 * @dwarf: For a .debug_frame, what owns @cfi.
 * @index: Where its entries start.
 * @rows: The start of an entry to the list of its rows that have been parsed.
 */
struct cfi_table {
	const struct dso_image *image;
	Dwarf_CFI *cfi;
	Dwarf *dwarf;
	struct cfi_index index;
	struct u64_map rows;
};

/* The table stays empty if @image, which must outlive it, has none. */
void cfi_table__open_eh_frame(struct cfi_table *table, const struct dso_image *image);
/* Likewise. This inflates all debug sections of @image. */
void cfi_table__open_debug_frame(struct cfi_table *table, const struct dso_image *image);
void cfi_table__exit(struct cfi_table *table);

/* The rule at @addr, which the table owns, or NULL. */
struct cfi_rule *cfi_table__rule(struct cfi_table *table, const struct unwind_arch *arch, u64 addr);

#endif /* __PERF_UNWIND_CFI_TABLE_H */

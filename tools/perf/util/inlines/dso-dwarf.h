/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINES_DSO_DWARF_H
#define __PERF_INLINES_DSO_DWARF_H

#include <elfutils/libdwfl.h>
#include <linux/types.h>

struct dso;

/**
 * struct dso_dwarf - The debug information of a dso, open for finding lines and functions.
 * @dwarf: The handle. Sections on variables, macros and name lookup are left out.
 * @inflated: The memory of its sections, if they were compressed.
 * @bias: Add this to an address from map__rip_2objdump() to get one in @dwarf.
 * @dwfl: Owns @dwarf.
 * @alt: The file that dwz moved shared entries to, or NULL.
 */
struct dso_dwarf {
	Dwarf *dwarf;
	void *inflated;
	u64 bias;
	Dwfl *dwfl;
	Dwarf *alt;
};

/**
 * dso_dwarf__init() - Find and open the debug information of a dso.
 * @dd: Filled in. On failure it is left zeroed.
 * @dso: The dso, whose lock the caller holds.
 *
 * Looks wherever perf looks for symbols, and skips a file whose build id is not
 * that of @dso. No descriptor stays open.
 *
 * Return: 0, -ENOENT if there is no DWARF, or -EOPNOTSUPP if there is some that
 * libdw cannot read.
 */
int dso_dwarf__init(struct dso_dwarf *dd, struct dso *dso);
void dso_dwarf__exit(struct dso_dwarf *dd);

#endif /* __PERF_INLINES_DSO_DWARF_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_TABLES_H
#define __PERF_UNWIND_CFI_SOURCE_TABLES_H

#include <linux/types.h>

struct cfi_rule;
struct dso;

/**
 * dso__cfi_rule - Find the rule that a file's unwind tables have for an address.
 * @dso: The file. Its rules are parsed once for all processes that map it.
 * @addr: The address, as the file was linked.
 *
 * Looks in .eh_frame, then in the .debug_frame of the file or its debug file.
 * Signal trampolines, PLT entries and clone() get a rule even if the tables lack it.
 *
 * Return: The rule, or NULL.
 */
const struct cfi_rule *dso__cfi_rule(struct dso *dso, u64 addr);

/* Where the first entry of .eh_frame after @addr starts; 0 if none does. This parses no rule. */
u64 dso__cfi_next_entry(struct dso *dso, u64 addr);

#endif /* __PERF_UNWIND_CFI_SOURCE_TABLES_H */

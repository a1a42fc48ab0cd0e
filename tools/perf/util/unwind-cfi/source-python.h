/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_PYTHON_H
#define __PERF_UNWIND_CFI_SOURCE_PYTHON_H

#include <linux/types.h>

struct cfi_rule;
struct map;
struct unwind_arch;

/* The rule at @ip if @map holds the trampolines of CPython's "-X perf", else NULL. */
const struct cfi_rule *map__python_rule(struct map *map, const struct unwind_arch *arch, u64 ip);

#endif /* __PERF_UNWIND_CFI_SOURCE_PYTHON_H */

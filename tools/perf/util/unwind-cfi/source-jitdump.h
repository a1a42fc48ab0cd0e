/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_JITDUMP_H
#define __PERF_UNWIND_CFI_SOURCE_JITDUMP_H

#include <linux/types.h>

struct cfi_rule;
struct jit_code;
struct unwind_arch;

/**
 * jit_code__cfi_rule() - Parse the unwind table that a jitdump gives for a function.
 * @code: The function, or NULL.
 * @arch: What the process runs as.
 * @ip: An address in the function.
 *
 * Return: The rule at @ip, which the caller deletes, or NULL.
 */
struct cfi_rule *jit_code__cfi_rule(const struct jit_code *code, const struct unwind_arch *arch,
				    u64 ip);

#endif /* __PERF_UNWIND_CFI_SOURCE_JITDUMP_H */

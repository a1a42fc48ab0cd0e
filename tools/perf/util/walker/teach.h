/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_TEACH_H
#define __PERF_WALKER_TEACH_H

#include <linux/compiler.h>
#include <linux/types.h>

#include "bpf_skel/stack_walker.h"

struct cfi_rule;
struct maps;
struct unwind_stack;

#ifdef HAVE_LIBDW_SUPPORT
/* The kernel's form of an x86-64 rule, without a tag. What that cannot say becomes WALK_COPY. */
union walk_rule walk_rule__of(const struct cfi_rule *rule);

/**
 * walk_rules__teach - Give the kernel the rules that it has missed, and take back a bad one.
 * @table: The table that the kernel reads, meanwhile too.
 * @end: How the kernel's walk went.
 * @maps: The process.
 * @stack: What the stepper has made of the walk.
 */
void walk_rules__teach(struct walk_bucket *table, const struct walk_end *end, struct maps *maps,
		       const struct unwind_stack *stack);
#else
static inline void walk_rules__teach(struct walk_bucket *table __maybe_unused,
				     const struct walk_end *end __maybe_unused,
				     struct maps *maps __maybe_unused,
				     const struct unwind_stack *stack __maybe_unused)
{
}
#endif

#endif /* __PERF_WALKER_TEACH_H */

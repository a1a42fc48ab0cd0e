/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_GO_H
#define __PERF_UNWIND_CFI_SOURCE_GO_H

#include "go/table.h"
#include "unwind-cfi/rule.h"

struct dso_image;
struct map;
struct maps;

/**
 * struct go_site - An address in a Go function.
 * @image: The file.
 * @func: The function.
 * @addr: The address, as the file was linked.
 * @delta: How many bytes the function has taken of the stack there; not negative.
 */
struct go_site {
	const struct dso_image *image;
	struct go_func func;
	u64 addr;
	s32 delta;
};

/* A rule has room for the frame pointer, the return address and the PC. */
#define GO_RULE_SLOTS	3

static inline void go_rule__save(struct cfi_rule *rule, unsigned int reg, s32 offset)
{
	rule->saved[rule->nr_saved++] = (struct cfi_slot){ reg, offset };
}

/*
 * Complete @rule, which has the CFA at SP plus the site's delta, by how Go lays its
 * frames out on one architecture. These clear "switches" where the code shows that
 * SP is the function's own. They return false if nothing leads to the caller, not
 * even the frame pointer.
 */
bool go_site__fill_x86_64(const struct go_site *site, struct cfi_rule *rule);
bool go_site__fill_i386(const struct go_site *site, struct cfi_rule *rule);
bool go_site__fill_arm64(const struct go_site *site, struct cfi_rule *rule);

/* For a program without a table: does the symbol at @ip name a function that switches stacks? */
bool map__is_at_go_switch(struct map *map, u64 ip);

/* If @ip is in a closure of Go's runtime, the start of the function that makes it; else 0. */
u64 maps__go_closure_owner(struct maps *maps, u64 ip);

#endif /* __PERF_UNWIND_CFI_SOURCE_GO_H */

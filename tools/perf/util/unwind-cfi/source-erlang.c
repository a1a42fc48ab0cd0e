// SPDX-License-Identifier: GPL-2.0
/*
 * Erlang's stacks start in generated code, which its perf map names. A process's first
 * function returns to normal_exit. A scheduler thread enters process_main once, makes
 * it the bottom of all that it does, and never leaves.
 */
#include <string.h>

#include "dso.h"
#include "jit/generated.h"
#include "map.h"
#include "symbol.h"
#include "unwind-cfi/source.h"

static bool erlang__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	static const struct cfi_rule root = { .cfa_reg = UNWIND_NR_REGS, .root = true };
	const struct symbol *sym;
	const char *name;

	if (query->image || !dso__is_perf_map(map__dso(query->map)))
		return false;

	sym = map__find_symbol(query->map, query->ip);
	if (!sym)
		return false;

	/* The names in a jitdump lack the sign. */
	name = sym->name + (sym->name[0] == '$');
	if (strcmp(name, "global::process_main") && !strstr(name, "erts_beamasm:normal_exit/"))
		return false;

	found->rule = &root;
	return true;
}

const struct rule_source rule_source__erlang = {
	.lookup = erlang__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
	.exact = true,
};

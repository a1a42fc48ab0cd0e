// SPDX-License-Identifier: GPL-2.0
/*
 * Go's runtime moves between a goroutine's stack and the thread's in a few
 * functions, whose rules do not say so. They would find a stale return address.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "dso-image.h"
#include "map.h"
#include "symbol.h"
#include "unwind-cfi/source-tables.h"
#include "unwind-cfi/source.h"

struct go_state {
	bool probed, is_go;
};

static bool switches_stacks(struct map *map, u64 ip)
{
	static const char * const names[] = {
		"asmcgocall", "cgocallback", "mcall", "morestack", "nanotime1", "systemstack",
		"walltime",
	};
	struct symbol *sym = map__find_symbol(map, map__map_ip(map, ip));
	const char *name;

	if (!sym)
		return false;
	if (strstarts(sym->name, "time.now"))
		return true;
	if (!strstarts(sym->name, "runtime."))
		return false;

	/* Functions in assembly may have the suffix ".abi0". */
	name = sym->name + strlen("runtime.");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strncmp(name, names[i], strlen(names[i])) &&
		    strchr(".", name[strlen(names[i])]))
			return true;
	}
	return false;
}

static bool go__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	struct dso *dso = map__dso(query->map);
	struct go_state *go = query->image ? dso__source_state(dso, &rule_source__go) : NULL;

	if (!go)
		return false;

	if (!go->probed) {
		go->is_go = dso_image__section(query->image, ".go.buildinfo");
		go->probed = true;
	}
	if (!go->is_go || !dso__cfi_rule(dso, query->addr) ||
	    !switches_stacks(query->map, query->ip))
		return false;

	found->stop = CALLCHAIN_STOP_OTHER_STACK;
	return true;
}

const struct rule_source rule_source__go = {
	.lookup = go__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
	.state_size = sizeof(struct go_state),
};

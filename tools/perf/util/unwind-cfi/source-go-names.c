// SPDX-License-Identifier: GPL-2.0
/* What only the names of a Go program's functions tell. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "map.h"
#include "maps.h"
#include "symbol.h"
#include "unwind-cfi/source-go.h"

/*
 * A Go program whose table is of no known format, as before Go 1.18, is unwound by
 * its .debug_frame. In the functions that move to another stack, those rules would
 * find a stale return address.
 */
bool map__is_at_go_switch(struct map *map, u64 ip)
{
	static const char * const names[] = {
		"runtime.asmcgocall", "runtime.cgocallback", "runtime.cgocallback_gofunc",
		"runtime.mcall", "runtime.morestack", "runtime.nanotime", "runtime.nanotime1",
		"runtime.systemstack", "runtime.walltime", "runtime.walltime1", "time.now",
	};
	struct symbol *sym = map__find_symbol(map, map__map_ip(map, ip));

	for (size_t i = 0; sym && i < ARRAY_SIZE(names); i++) {
		const char *suffix = strstarts(sym->name, names[i]) ?
				     sym->name + strlen(names[i]) : NULL;

		if (suffix && (!*suffix || !strcmp(suffix, ".abi0")))
			return true;
	}
	return false;
}

u64 maps__go_closure_owner(struct maps *maps, u64 ip)
{
	struct map *map = maps__find(maps, ip);
	struct symbol *sym = map ? map__find_symbol(map, map__map_ip(map, ip)) : NULL;
	/* "runtime.gcBgMarkWorker.func2" */
	const char *suffix = sym ? strrchr(sym->name, '.') : NULL;
	char *name = NULL;
	u64 owner;

	if (suffix && strstarts(sym->name, "runtime.") && strstarts(suffix, ".func"))
		name = strndup(sym->name, suffix - sym->name);

	sym = name ? map__find_symbol_by_name(map, name) : NULL;
	owner = sym ? map__unmap_ip(map, sym->start) : 0;
	free(name);
	map__put(map);
	return owner;
}

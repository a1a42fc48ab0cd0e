// SPDX-License-Identifier: GPL-2.0
/*
 * Go's runtime moves between a goroutine's stack and the thread's in a few
 * functions, whose rules do not say so. They would find a stale return address.
 */
#include "unwind-cfi/source-go.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "dso-image.h"
#include "map.h"
#include "symbol.h"

bool dso_image__is_go(const struct dso_image *image)
{
	return dso_image__section(image, ".go.buildinfo");
}

bool map__go_switches_stacks(struct map *map, u64 ip)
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

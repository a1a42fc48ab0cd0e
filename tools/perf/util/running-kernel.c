// SPDX-License-Identifier: GPL-2.0
#include "running-kernel.h"

#include <string.h>
#include <sys/utsname.h>

#include "build-id.h"
#include "dso.h"
#include "env.h"
#include "event.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "symbol.h"

/*
 * Address randomization moves the kernel, but keeps its size. Versions of perf
 * differ in whether the recorded map ends with the text or with the data.
 */
static bool has_running_size(struct map *map, const char *first_symbol)
{
	static const char * const last_symbols[] = { "_etext", "_edata" };
	u64 start, end;

	if (kallsyms__get_function_start("/proc/kallsyms", first_symbol, &start))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(last_symbols); i++) {
		if (!kallsyms__get_symbol_start("/proc/kallsyms", last_symbols[i], &end) &&
		    end - start == map__size(map))
			return true;
	}
	return false;
}

bool map__is_other_kernel(struct map *map)
{
	struct kmap *kmap = map__kmap(map);
	struct build_id running = { .size = 0, };
	struct machine *machine;
	struct utsname uts;

	if (!kmap || !kmap->kmaps)
		return false;
	machine = maps__machine(kmap->kmaps);
	if (machine->root_dir[0])
		return false;

	if (dso__has_build_id(map__dso(map)) &&
	    !sysfs__read_build_id("/sys/kernel/notes", &running))
		return !dso__build_id_equal(map__dso(map), &running);

	if (machine->env && machine->env->arch && machine->env->os_release && !uname(&uts))
		return strcmp(machine->env->arch, uts.machine) ||
		       strcmp(machine->env->os_release, uts.release);

	return kmap->ref_reloc_sym && !has_running_size(map, kmap->ref_reloc_sym->name);
}

// SPDX-License-Identifier: GPL-2.0
/* Tell code that was made at run time from code that was loaded from a binary. */
#include "jit/generated.h"

#include <linux/string.h>

#include "dso.h"
#include "map.h"
#include "vdso.h"

bool dso__is_perf_map(const struct dso *dso)
{
	const char *name = dso__long_name(dso);

	/* The first test spares most names the sscanf() in the second. */
	return strstarts(name, "/tmp/perf-") && is_perf_pid_map_name(name);
}

bool dso__is_generated(const struct dso *dso)
{
	const char *name;

	if (!dso || dso__kernel(dso) || dso__is_vdso((struct dso *)dso))
		return false;
	if (dso__is_perf_map(dso) || strstarts(dso__short_name(dso), "jitted-"))
		return true;

	/* A program that is run from a memfd has a build ID, and a runtime's code heap has none. */
	name = dso__long_name(dso);
	if (strstarts(name, "/memfd:"))
		return !dso__has_build_id(dso);

	/* Memory that a process has labelled is called like "[anon:dart-code]". */
	return name[0] == '[' || is_anon_memory(name) || is_no_dso_memory(name);
}

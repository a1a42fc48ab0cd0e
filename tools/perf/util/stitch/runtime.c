// SPDX-License-Identifier: GPL-2.0
/* The runtimes that generate code, and what each must be told for a profiler's sake. */
#include "stitch/runtime.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "dso.h"
#include "map.h"
#include "maps.h"
#include "thread.h"

/* CPython generates no code unless it is told to name it, and perf unwinds that. */
static const struct runtime runtimes[] = {
	{
		.files = { "libjvm" },
		.frames = { "+PreserveFramePointer", "Run java with -XX:+PreserveFramePointer." },
		.names = { "+DumpPerfMapAtExit",
			   "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit. "
			   "For a JVM that does not exit, run 'jcmd PID Compiler.perfmap'." },
	}, {
		/* V8 always keeps frame pointers. */
		.files = { "node", "libnode" },
		.names = { "--perf-", "Run node with --perf-basic-prof." },
		.gaps = { "short-builtin-calls",
			  "V8 does not name the copy that it makes of its builtins: "
			  "run node with --no-short-builtin-calls too." },
	}, {
		.files = { "luajit", "libluajit" },
		.frames = { "-joff",
			    "LuaJIT does not describe its traces. Its slower interpreter can be "
			    "unwound: run luajit with -joff." },
		.names = { "-joff",
			   "LuaJIT names its traces only if it was built to. Its slower "
			   "interpreter has symbols: run luajit with -joff." },
	}, {
		.files = { "php", "libphp" },
		.frames = { "opcache.jit=off",
			    "PHP does not describe the code that it generates. Its slower "
			    "interpreters can be unwound: run php with "
			    "-d opcache.jit=off -d pcre.jit=0." },
		.names = { "opcache.jit_debug", "Run php with -d opcache.jit_debug=16." },
	},
};

static const struct runtime unknown_runtime = {
	.frames.cure = "Have whatever generates that code keep frame pointers, "
		       "or write a jitdump with unwind tables.",
	.names.cure = "Have whatever generates that code name it, "
		      "in /tmp/perf-PID.map or in a jitdump.",
};

static int match_map(struct map *map, void *found)
{
	const char *name = map__dso(map) ? dso__short_name(map__dso(map)) : "";

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const struct runtime *runtime = &runtimes[i];

		for (size_t j = 0; j < ARRAY_SIZE(runtime->files) && runtime->files[j]; j++) {
			if (strstarts(name, runtime->files[j])) {
				*(const struct runtime **)found = runtime;
				return 1;
			}
		}
	}
	return 0;
}

const struct runtime *thread__runtime(struct thread *thread)
{
	const struct runtime *found = &unknown_runtime;

	if (thread)
		maps__for_each_map(thread__maps(thread), match_map, &found);
	return found;
}

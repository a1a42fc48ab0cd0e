// SPDX-License-Identifier: GPL-2.0
/*
 * builtin-stitch.c
 *
 * Builtin stitch command: give every sample of a recording its whole stack.
 */
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/scout/scouts.h"
#include "util/skid/repair.h"
#include "util/stitch/commands.h"
#include "util/stitch/convert.h"
#include "util/stitch/summary.h"
#include "util/symbol.h"
#include "util/unwind.h"

struct stitch_subcommand {
	const char *name;
	int (*run)(int argc, const char **argv);
};

static const struct stitch_subcommand subcommands[] = {
	{ "record", cmd_stitch_record },
	{ "flame", cmd_stitch_flame },
	{ "stat", cmd_stitch_stat },
	{ "diff", cmd_stitch_diff },
	{ "fold", cmd_stitch_fold },
	{ "pprof", cmd_stitch_pprof },
};

static int stitch_file(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf stitch [<options>]",
		"perf stitch record [<perf record's options>] -- <command>",
		"perf stitch flame [<options>]",
		"perf stitch stat [<options>]",
		"perf stitch diff [<options>] <before> <after>",
		"perf stitch fold [<options>]",
		"perf stitch pprof [<options>]",
		NULL
	};
	struct callchain_convert_opts opts = {
		.output = "perf.data.stitched",
		.join = true,
		.count_all = true,
		.exiting = true,
	};
	struct perf_data input = { .path = "perf.data", .mode = PERF_DATA_MODE_READ };
	const struct option options[] = {
		OPT_STRING('i', "input", &input.path, "file", "input file name, or - for a pipe"),
		OPT_STRING('o', "output", &opts.output, "file",
			   "output file name, or - for a pipe"),
		OPT_BOOLEAN('f', "force", &input.force, "don't complain, do it"),
		OPT_BOOLEAN(0, "join", &opts.join,
			    "complete cut stacks from other samples (default; see --no-join)"),
		OPT_SKID_REPAIR(),
		OPT_UNWIND_JOBS(),
		OPT_BOOLEAN(0, "no-branches", &opts.no_branches,
			    "leave branch records out, for viewers that take them for the callers"),
		OPT_CALLBACK(0, "symfs", NULL, "directory[,layout]", SYMFS_HELP,
			     symbol__config_symfs),
		OPT_CALLBACK(0, "unwind-style", NULL, "unwind style",
			     "unwind styles (cfi,libdw,libunwind)", unwind__option),
		OPT_BOOLEAN('q', "quiet", &quiet, "show neither progress nor the summary"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	struct callchain_convert_stats stats;
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc) {
		pr_err("Unknown subcommand '%s'. An input file is given with -i.\n", argv[0]);
		usage_with_options(usage, options);
	}
	if (!strcmp(opts.output, "-") && isatty(STDOUT_FILENO)) {
		pr_err("Not writing a recording to a terminal.\n");
		return -1;
	}

	callchain_convert__catch_signals(NULL);
	stitch__show_progress();
	err = callchain_convert(&input, &opts, &stats);
	if (!err)
		stitch__print_summary(&stats, opts.output, /*nr_files=*/1);
	return err;
}

int cmd_stitch(int argc, const char **argv)
{
	for (size_t i = 0; argc > 1 && i != ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(argv[1], subcommands[i].name))
			return subcommands[i].run(argc - 1, argv + 1);
	}
	return stitch_file(argc, argv);
}

// SPDX-License-Identifier: GPL-2.0
/* perf stitch stat: how far a profile can be trusted, and what would make it better. */
#include "stitch/commands.h"

#include <stdio.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "binaries/name-functions.h"
#include "debug.h"
#include "stitch/reader.h"
#include "stitch/verdict.h"

struct stitch_stat {
	struct stitch_reader reader;
	struct verdict verdict;
};

static int stitch_stat__stack(struct stitch_reader *reader, const struct read_stack *stack)
{
	struct stitch_stat *stat = container_of(reader, struct stitch_stat, reader);

	return verdict__add(&stat->verdict, stack, reader->wall ? stack->wall_ns : 1);
}

int cmd_stitch_stat(int argc, const char **argv)
{
	static const char * const usage[] = { "perf stitch stat [<options>]", NULL };
	struct stitch_stat stat = { .reader.stack = stitch_stat__stack };
	unsigned int top = VERDICT_TOP;
	bool json = false;
	const struct option options[] = {
		OPT_BOOLEAN('j', "json", &json, "print a JSON object"),
		OPT_UINTEGER(0, "top", &top, "list this many dsos, functions and callers"),
		OPT_WALL(&stat.reader.wall),
		OPT_NAME_FUNCTIONS(),
		OPT_PARENT(stitch_reader_options)
	};
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	stat.verdict.is_wall = stat.reader.wall;
	err = stitch_reader__run(&stat.reader);
	if (err)
		goto out;

	err = verdict__finish(&stat.verdict, &stat.reader);
	if (err)
		pr_err("Not enough memory to sum the stacks up.\n");
	else if (json)
		verdict__fprintf_json(&stat.verdict, top, stdout);
	else
		verdict__fprintf(&stat.verdict, top, stdout);
out:
	verdict__exit(&stat.verdict);
	stitch_reader__exit(&stat.reader);
	return err;
}

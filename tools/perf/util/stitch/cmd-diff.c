// SPDX-License-Identifier: GPL-2.0
/* perf stitch diff: which functions cost more, or less, than in another recording. */
#include "stitch/commands.h"

#include <errno.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "binaries/name-functions.h"
#include "debug.h"
#include "profile/compare.h"
#include "profile/output.h"
#include "profile/profile.h"
#include "stitch/reader.h"
#include "strbuf.h"

/* How many functions each table has, unless the user says. */
#define DEFAULT_TOP	15

static int make_comparable(struct profile *profile)
{
	struct strbuf lines = STRBUF_INIT;
	int err;

	profile__keep_one_event(profile);
	err = profile__mismatches(profile, &lines);
	for (char *rest = lines.buf; !err && *rest;)
		pr_warning("Warning: %s\n", strsep(&rest, "\n"));
	strbuf_release(&lines);
	return err;
}

static int print_comparison(const struct profile *profile, bool json, int top)
{
	struct comparison comparison;
	int err = comparison__init(&comparison, profile);

	if (!err && json)
		err = comparison__fprintf_json(&comparison, top < 0 ? 0 : top, stdout);
	else if (!err)
		err = comparison__fprintf(&comparison, top < 0 ? DEFAULT_TOP : top, stdout);
	if (err)
		pr_err("Not enough memory to compare the recordings.\n");
	comparison__exit(&comparison);
	return err;
}

int cmd_stitch_diff(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf stitch diff [<options>] <before> <after>",
		NULL
	};
	struct profile_opts opts = { .inlines = true, .by_name = true };
	const char *output = NULL;
	bool json = false;
	int top = -1;
	const struct option options[] = {
		OPT_BOOLEAN('j', "json", &json, "print a JSON object"),
		OPT_INTEGER(0, "top", &top, "list this many functions; 0 is all"),
		OPT_STRING('o', "output", &output, "file",
			   "draw a flame graph too: a page, or a picture if this ends in .svg"),
		OPT_WALL(&opts.wall),
		OPT_INLINE(&opts.inlines),
		OPT_NAME_FUNCTIONS(),
		OPT_PARENT(stitch_sample_options)
	};
	struct profile profile;
	int err;

	if (parse_options(argc, argv, options, usage, 0) != 2) {
		pr_err("Name two recordings: the one from before the change, and the one from after.\n");
		usage_with_options(usage, options);
	}

	if (json && output && !strcmp(output, "-")) {
		pr_err("--json and the flame graph cannot both go to standard output.\n");
		return -EINVAL;
	}

	err = profile__init(&profile, &opts) ?:
	      (output ? output__check(output) : 0) ?:
	      profile__read(&profile, argv[BEFORE]) ?:
	      profile__read(&profile, argv[AFTER]) ?:
	      make_comparable(&profile);
	if (!err && (!output || strcmp(output, "-")))
		err = print_comparison(&profile, json, top);
	if (!err && output)
		err = profile__save_flame(&profile, output);
	profile__exit(&profile);
	return err;
}

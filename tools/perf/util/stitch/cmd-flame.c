// SPDX-License-Identifier: GPL-2.0
/* perf stitch flame: a flame graph, as a page or a still picture. */
#include "stitch/commands.h"

#include <subcmd/parse-options.h>

#include "binaries/name-functions.h"
#include "debug.h"
#include "profile/output.h"
#include "profile/profile.h"
#include "stitch/reader.h"

int cmd_stitch_flame(int argc, const char **argv)
{
	static const char * const usage[] = { "perf stitch flame [<options>]", NULL };
	struct profile_opts opts = { .inlines = true, .verdicts = true };
	const char *output = "flame.html";
	const struct option options[] = {
		OPT_STRING('o', "output", &output, "file",
			   "the page to write, or a picture if it ends in .svg"),
		OPT_WALL(&opts.wall),
		OPT_INLINE(&opts.inlines),
		OPT_NAME_FUNCTIONS(),
		OPT_BOOLEAN('q', "quiet", &quiet, "do not show the summary"),
		OPT_PARENT(stitch_reader_options)
	};
	struct profile profile;
	int err;

	symbol_conf.name_functions = true;
	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	/* On the page, the user chooses. */
	opts.everything = !output__is_svg(output);

	err = profile__init(&profile, &opts) ?:
	      output__check(output) ?:
	      profile__read(&profile, /*path=*/NULL);
	if (!err && !opts.everything)
		profile__keep_one_event(&profile);
	err = err ?: profile__save_flame(&profile, output);
	profile__exit(&profile);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/* perf stitch pprof: a symbolized profile for pprof and for what takes its files in. */
#include "stitch/commands.h"

#include <subcmd/parse-options.h>

#include "binaries/name-functions.h"
#include "debug.h"
#include "profile/output.h"
#include "profile/profile.h"
#include "stitch/reader.h"

int cmd_stitch_pprof(int argc, const char **argv)
{
	static const char * const usage[] = { "perf stitch pprof [<options>]", NULL };
	struct profile_opts opts = { .inlines = true, .addresses = true };
	const char *output = "perf.pb.gz";
	const struct option options[] = {
		OPT_STRING('o', "output", &output, "file", "output file name, or - for a pipe"),
		OPT_WALL(&opts.wall),
		OPT_INLINE(&opts.inlines),
		OPT_NAME_FUNCTIONS(),
		OPT_BOOLEAN('q', "quiet", &quiet, "do not show the summary"),
		OPT_PARENT(stitch_reader_options)
	};
	struct profile profile;
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	err = profile__init(&profile, &opts) ?:
	      output__check(output) ?:
	      profile__read(&profile, /*path=*/NULL) ?:
	      profile__save(&profile, output, profile__write_pprof);
	profile__exit(&profile);
	return err;
}

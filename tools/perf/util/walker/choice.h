/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_CHOICE_H
#define __PERF_WALKER_CHOICE_H

/* What keeps stacks from being walked. Each reason is a clause that can follow "because". */

struct evsel;
struct record_opts;

enum stacks_mode {
	STACKS_AUTO,
	STACKS_BPF,
	STACKS_DUMP,
	/* Walk and dump each sample, and compare. */
	STACKS_BOTH,
};

/* Returns the mode that --stacks=@name means, or -EINVAL after saying so. NULL is the default. */
int stacks_mode__parse(const char *name);

/* The reason that lies in this perf and its options, or NULL. */
const char *walk_obstacle__of_options(const struct record_opts *opts, enum stacks_mode mode);

/* The reason for which loading the program has failed with @err. */
const char *walk_obstacle__of_errno(int err);

/* The reason that lies in what the command line says of an event, or NULL. */
const char *walk_obstacle__of_kind(struct evsel *evsel);

/* Any reason that lies in an event which has been configured for dumps, or NULL. */
const char *walk_obstacle__of_event(struct evsel *evsel);

#endif /* __PERF_WALKER_CHOICE_H */

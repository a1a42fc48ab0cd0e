/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_HOOKS_H
#define __PERF_RECORD_HOOKS_H

#include <stdbool.h>
#include <stddef.h>

struct evlist;
struct perf_data;
struct record_opts;

/**
 * struct record_hooks - For a command that takes what perf record collects as it comes.
 * @start: Runs once the options are parsed. It may change them, and must make
 *	@data a pipe. Returns 0 to record, 1 to return without, or an error.
 * @write: Takes the stream from the first read of a ring buffer on, in any pieces.
 */
struct record_hooks {
	int (*start)(struct record_opts *opts, struct perf_data *data, bool cache_build_ids);
	int (*write)(struct evlist *evlist, const void *data, size_t size);
};

int cmd_record_hooked(int argc, const char **argv, const struct record_hooks *hooks);

#endif /* __PERF_RECORD_HOOKS_H */

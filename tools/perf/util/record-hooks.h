/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_HOOKS_H
#define __PERF_RECORD_HOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct evlist;
struct perf_data;
struct record_opts;

/* From the start hook: return at once, without recording. */
#define RECORD_HOOKS_RETURN	1

/**
 * struct record_files - The options about files, which are now for the hooks to write.
 * @use_cache: The user has not asked to leave the build ID cache alone.
 * @timestamps: --timestamp-filename, or an option that implies it.
 * @switches: --switch-output. When it is time, or on a signal, perf record puts another
 *	PERF_RECORD_FINISHED_INIT in its stream.
 * @switch_size: Its size in bytes, or 0.
 * @max_files: --switch-max-files, or 0.
 * @max_size: --max-size, or 0.
 */
struct record_files {
	bool use_cache, timestamps, switches;
	u64 switch_size;
	int max_files;
	u64 max_size;
};

/**
 * struct record_hooks - For a command that takes what perf record collects as it comes.
 * @stacks: perf record sets this to the value of --stacks, or NULL.
 * @off_cpu: And this to that of --off-cpu, which it then leaves to the hooks.
 * @start: Runs once the options are parsed. It may change them, and must make
 *	@data a pipe. @evlist has the events that they name. Returns 0 to record,
 *	RECORD_HOOKS_RETURN, or a negative errno.
 * @add_events: Runs once perf record has chosen its events. Returns 0 or a negative errno.
 * @configure: Runs once the events have their attributes, before they are opened.
 * @opened: Runs once they are open, before they are enabled. Returns 0 to go on.
 * @write: Takes the stream from the first read of a ring buffer on, in any pieces.
 * @read: Runs each time that the ring buffers have been read. Returns 0 to go on.
 * @wait_ms: How long perf record may now sleep before it reads the ring buffers again.
 *
 * Embed this in the state that the hooks need.
 */
struct record_hooks {
	const char *stacks;
	bool off_cpu;
	int (*start)(struct record_hooks *hooks, struct record_opts *opts, struct evlist *evlist,
		     struct perf_data *data, const struct record_files *files);
	int (*add_events)(struct record_hooks *hooks, struct evlist *evlist);
	void (*configure)(struct record_hooks *hooks, struct evlist *evlist,
			  const struct record_opts *opts);
	int (*opened)(struct record_hooks *hooks, struct evlist *evlist);
	int (*write)(struct record_hooks *hooks, struct evlist *evlist, const void *data,
		     size_t size);
	int (*read)(struct record_hooks *hooks, struct evlist *evlist);
	int (*wait_ms)(struct record_hooks *hooks);
};

int cmd_record_hooked(int argc, const char **argv, struct record_hooks *hooks);

#endif /* __PERF_RECORD_HOOKS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WATCHER_H
#define __PERF_WAITS_WATCHER_H

/*
 * The watcher finds out through /proc what the kernel's records leave open: which
 * threads wait already, and without privileges, any wait's stack. It runs in the
 * recorder, which hears of a wait while that may still last.
 */

#include <stdbool.h>

struct dump_store;
struct evlist;
struct evsel;
struct record_opts;
struct stitch_relay;
struct wait_watcher;

/**
 * struct wait_watcher_setup - What a watcher works with.
 * @evlist: All events, which are open.
 * @evsel: The one for waits.
 * @opts: The options.
 * @store: For the stacks that it reads.
 * @relay: Shows it the records, and takes its notes.
 * @is_walked: The kernel walker reports on each switch, which leaves little to watch.
 * @was_refused: Set if a thread may not be traced.
 */
struct wait_watcher_setup {
	struct evlist *evlist;
	struct evsel *evsel;
	const struct record_opts *opts;
	struct dump_store *store;
	struct stitch_relay *relay;
	bool is_walked;
	bool *was_refused;
};

struct wait_watcher *wait_watcher__new(const struct wait_watcher_setup *setup);
void wait_watcher__delete(struct wait_watcher *watcher);

/* To be called each time that the ring buffers have been read. Returns 0, or -1 with errno set. */
int wait_watcher__look(struct wait_watcher *watcher);

/* How long that may be put off. */
int wait_watcher__wait_ms(const struct wait_watcher *watcher);

#endif /* __PERF_WAITS_WATCHER_H */

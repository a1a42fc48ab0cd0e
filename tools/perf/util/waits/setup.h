/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_SETUP_H
#define __PERF_WAITS_SETUP_H

/*
 * The event that is recorded for waits. It has the kernel report each switch of the
 * recorded threads. Where the kernel may be sampled, it also samples each one.
 */

#include <stdbool.h>

struct evlist;
struct evsel;
struct record_opts;

/* Make @opts fit. Returns 0, or -EINVAL after saying why they cannot. */
int record_opts__prepare_waits(struct record_opts *opts);

/* Will switches have samples, and so their stacks? */
bool record_opts__sample_switches(const struct record_opts *opts);

/* Add the event, after all others. Returns it, or NULL after saying why not. */
struct evsel *evlist__add_wait_event(struct evlist *evlist, const struct record_opts *opts);

/* Undo what options for the other events have done to it. */
void evsel__config_wait_event(struct evsel *evsel, const struct record_opts *opts);

#endif /* __PERF_WAITS_SETUP_H */

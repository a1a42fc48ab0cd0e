/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_FEED_H
#define __PERF_WAITS_FEED_H

/*
 * In the stitcher, the feed takes the wait event's records and the watcher's notes out
 * of the stream, tells the ledger of them, and puts the ledger's samples in.
 */

#include <stdbool.h>

struct converter;
struct dump_store;
struct kernel_walk;
struct machine;
struct perf_sample;
struct wait_feed;
union perf_event;

/* Readies a sample for the converter, as it would one of the kernel's. Returns 0 or an errno. */
typedef int (*wait_feed_prepare_t)(void *arg, union perf_event *event, struct perf_sample *sample,
				   const struct kernel_walk *walk, struct machine *machine);

struct wait_feed *wait_feed__new(struct dump_store *store, wait_feed_prepare_t prepare, void *arg);
void wait_feed__delete(struct wait_feed *feed);

/**
 * wait_feed__see - Show the feed a record, before anything else is done with it.
 * @feed: The feed.
 * @conv: Where its own records go.
 * @event: The record.
 * @sample: Its sample.
 * @walk: Its walk, or NULL. That is set to NULL if the feed takes it.
 * @machine: Its machine.
 *
 * Return: 0, CONVERT_SKIP if the record is the feed's alone, or a negative errno.
 */
int wait_feed__see(struct wait_feed *feed, struct converter *conv, const union perf_event *event,
		   const struct perf_sample *sample, struct kernel_walk **walk,
		   struct machine *machine);

/* Tell the user how much waiting there was. @was_refused is the watcher's. */
void wait_feed__print_summary(const struct wait_feed *feed, bool was_refused);

#endif /* __PERF_WAITS_FEED_H */

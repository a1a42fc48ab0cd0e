/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_RELAY_H
#define __PERF_STITCH_RELAY_H

/**
 * DOC: From the recorder to the stitcher
 *
 * A relay passes records to a pipe without waiting for its reader, which may be
 * busy with a new binary's unwind tables while the ring buffers fill. Stack dumps
 * go through a dump store, and each binary that is mapped goes to the handover.
 *
 * A reader that cannot keep up must not make the kernel drop samples, since it
 * would drop those of the deepest stacks. So once half of the room is gone, the
 * relay keeps one sample in N, by lot, and multiplies its period by N. Where the
 * user has asked for each event, or each Nth, it shortens the dumps instead. The
 * samples of switches it drops: their records still account for the time.
 */

#include <stddef.h>
#include <linux/types.h>

#include "stitch/dump-store.h"

struct evlist;
struct handover;
struct perf_sample;
struct stitch_relay;
union perf_event;

/* The recorder waits for its reader, and may lose samples, beyond this backlog. */
#define STITCH_RELAY_MAX_BYTES	(64UL << 20)

/**
 * struct stitch_relay_stats - What was given up to keep up, and how the clocks compare.
 * @thinned: The samples that were left out, and whose periods others carry.
 * @shortened: The dumps that were cut short.
 * @clock_lead: How far rdclock() is ahead of the samples' clock, once one with a dump has
 *	come. Only the recorder can tell, since it gets some samples as they are taken.
 */
struct stitch_relay_stats {
	u64 thinned, shortened;
	s64 clock_lead;
};

struct stitch_relay *stitch_relay__new(int fd, struct handover *handover, struct dump_store *store,
				       struct stitch_relay_stats *stats);

/* Have @see shown what is no sample, and dropped samples of waits. It returns as writing does. */
void stitch_relay__watch(struct stitch_relay *relay,
			 int (*see)(void *arg, union perf_event *event), void *arg);

/* Takes the stream in any pieces. Returns 0, or -1 with errno set. */
int stitch_relay__write(struct stitch_relay *relay, struct evlist *evlist, const void *data,
			size_t size);

/* To be called when all ring buffers have been found empty, at least ten times a second. */
void stitch_relay__idle(struct stitch_relay *relay);

/* Waits until the backlog is written, and frees the relay. Returns as writing does. */
int stitch_relay__finish(struct stitch_relay *relay);

/**
 * perf_sample__fetch_dump - At the far end of the pipe, give a sample its dump back.
 * @sample: The sample.
 * @store: The relay's store.
 * @held: The ticket of the sample before, which is released, and then this one's.
 *	Its size is 0 if there is none.
 */
void perf_sample__fetch_dump(struct perf_sample *sample, struct dump_store *store,
			     struct dump_ticket *held);

#endif /* __PERF_STITCH_RELAY_H */

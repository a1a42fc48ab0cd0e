/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CENSUS_H
#define __PERF_STITCH_CENSUS_H

/*
 * The rules by which samples are counted. Commands that read a
 * recording in different ways, and must arrive at one figure.
 */

#include <linux/types.h>

struct callchain_cursor;
struct machine;
struct perf_sample;
struct thread;
union perf_event;

/**
 * struct lost_samples - What the kernel says it dropped. Starts zeroed.
 * @in_ring: By the ring buffers' count, which includes other records.
 * @by_event: By the events' own count, which newer kernels keep as well.
 */
struct lost_samples {
	u64 in_ring, by_event;
};

/* Count a PERF_RECORD_LOST or a PERF_RECORD_LOST_SAMPLES. */
void lost_samples__add(struct lost_samples *lost, const union perf_event *event);
u64 lost_samples__count(const struct lost_samples *lost);

/**
 * perf_sample__resolve_stack - Get the stack by which a sample is judged.
 * @sample: Any sample. One with no callchain has its IP, and "no-unwind-info".
 * @machine: Its machine.
 * @cursor: Gets at least one frame, and a stop.
 * @thread: Set to a reference to the sample's thread, or to NULL, even on failure.
 *
 * Return: 0 or a negative errno.
 */
int perf_sample__resolve_stack(struct perf_sample *sample, struct machine *machine,
			       struct callchain_cursor *cursor, struct thread **thread);

/*
 * For a tool that does not split groups: how many samples do the others make of
 * @sample? They make one for each member that has counted since the last time,
 * so this must see every sample, once.
 */
unsigned int perf_sample__count_members(const struct perf_sample *sample);

#endif /* __PERF_STITCH_CENSUS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_TIMELINE_H
#define __PERF_STITCH_JOIN_TIMELINE_H

#include <linux/types.h>

/**
 * DOC: Timelines
 *
 * A cut sample tells nothing of the stack above its dump. So the samples that
 * bear on a frame are the nearest ones, before and after, that reach as high as
 * its CFA. If such a sample shows the frame, nothing says that the frame has
 * returned in between. A thread's timeline finds those samples.
 *
 * Time is counted in samples of the thread, from 1.
 */

#define JOIN_NO_MOMENT	((u32)-1)

/**
 * struct join_moment - One sample. All links are indices, or JOIN_NO_MOMENT.
 * @reach: The highest CFA for which it shows whether a frame is there, and its caller.
 * @time: Its time.
 * @higher_before: The nearest earlier sample with a higher @reach.
 * @higher_after: The nearest later one.
 * @as_high_before: The nearest earlier sample with a @reach at least as high.
 */
struct join_moment {
	u64 reach;
	u32 time, higher_before, higher_after, as_high_before;
};

/**
 * struct join_timeline - The samples of a thread. All zeroes is an empty one.
 * @moments: The samples, in the order of time.
 * @nr: How many there are.
 * @alloc: The capacity of @moments.
 * @now: The time of the last.
 */
struct join_timeline {
	struct join_moment *moments;
	u32 nr, alloc, now;
};

/* Add a sample, as the last of @moments. Returns 0 or -ENOMEM. */
int join_timeline__add(struct join_timeline *timeline, u64 reach);

/* Keep only the samples that a later one can find. This changes their indices. */
void join_timeline__trim(struct join_timeline *timeline);

/**
 * struct join_lookout - Finds the samples around one that reach ever higher CFAs.
 * @moments: Those of the timeline.
 * @before: The earlier sample that was found last.
 * @after: The later one.
 */
struct join_lookout {
	const struct join_moment *moments;
	u32 before, after;
};

static inline struct join_lookout join_timeline__lookout(const struct join_timeline *timeline,
							 u32 moment)
{
	return (struct join_lookout){
		.moments = timeline->moments,
		.before = moment > 0 ? moment - 1 : JOIN_NO_MOMENT,
		.after = moment + 1 < timeline->nr ? moment + 1 : JOIN_NO_MOMENT,
	};
}

/* The time of the nearest earlier sample that reaches @cfa, or 0. @cfa must never fall. */
static inline u32 join_lookout__before(struct join_lookout *look, u64 cfa)
{
	while (look->before != JOIN_NO_MOMENT && look->moments[look->before].reach < cfa)
		look->before = look->moments[look->before].higher_before;
	return look->before != JOIN_NO_MOMENT ? look->moments[look->before].time : 0;
}

/* Likewise, of the nearest later one. */
static inline u32 join_lookout__after(struct join_lookout *look, u64 cfa)
{
	while (look->after != JOIN_NO_MOMENT && look->moments[look->after].reach < cfa)
		look->after = look->moments[look->after].higher_after;
	return look->after != JOIN_NO_MOMENT ? look->moments[look->after].time : 0;
}

#endif /* __PERF_STITCH_JOIN_TIMELINE_H */

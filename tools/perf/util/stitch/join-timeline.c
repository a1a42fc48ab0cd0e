// SPDX-License-Identifier: GPL-2.0
#include "stitch/join-timeline.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

static int join_timeline__resize(struct join_timeline *timeline, u32 alloc)
{
	struct join_moment *moments = reallocarray(timeline->moments, alloc, sizeof(*moments));

	if (!moments)
		return -ENOMEM;

	timeline->moments = moments;
	timeline->alloc = alloc;
	return 0;
}

int join_timeline__add(struct join_timeline *timeline, u64 reach)
{
	u32 new = timeline->nr, other = new > 0 ? new - 1 : JOIN_NO_MOMENT, higher;
	struct join_moment *moments;

	if (new == timeline->alloc && join_timeline__resize(timeline, max(2 * new, 4U)))
		return -ENOMEM;

	/* The samples that nothing has topped yet are a chain, from the last one back. */
	moments = timeline->moments;
	while (other != JOIN_NO_MOMENT && moments[other].reach < reach) {
		moments[other].higher_after = new;
		other = moments[other].as_high_before;
	}

	higher = other;
	if (other != JOIN_NO_MOMENT && moments[other].reach == reach)
		higher = moments[other].higher_before;

	moments[timeline->nr++] = (struct join_moment){
		.reach = reach,
		.time = ++timeline->now,
		.higher_before = higher,
		.higher_after = JOIN_NO_MOMENT,
		.as_high_before = other,
	};
	return 0;
}

void join_timeline__trim(struct join_timeline *timeline)
{
	struct join_moment *moments = timeline->moments;
	u32 first = JOIN_NO_MOMENT, nr = 0;

	if (!timeline->nr)
		return;

	/* Link the samples that stay from the oldest on, so that they can move down in turn. */
	for (u32 i = timeline->nr - 1; i != JOIN_NO_MOMENT; i = moments[i].higher_before) {
		moments[i].higher_after = first;
		first = i;
	}

	for (u32 i = first, next; i != JOIN_NO_MOMENT; i = next, nr++) {
		next = moments[i].higher_after;
		moments[nr] = moments[i];
		moments[nr].higher_before = nr > 0 ? nr - 1 : JOIN_NO_MOMENT;
		moments[nr].as_high_before = moments[nr].higher_before;
		moments[nr].higher_after = JOIN_NO_MOMENT;
	}
	timeline->nr = nr;
	join_timeline__resize(timeline, nr);
}

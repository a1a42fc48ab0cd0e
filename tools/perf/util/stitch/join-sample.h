/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_SAMPLE_H
#define __PERF_STITCH_JOIN_SAMPLE_H

/* Between the joiner, which sees only addresses, and perf's samples and processes. */

#include "code/flow.h"
#include "stitch/join.h"

struct perf_sample;
struct thread;

/**
 * struct cut_sample - All that it takes to join a sample later.
 * @point: Where its stack was cut.
 * @graph: The calls in @code.
 * @code: Its process, with a reference to the maps if @point has a site.
 */
struct cut_sample {
	struct join_point point;
	struct join_graph graph;
	struct code code;
};

/* Teach @join the @stack of a sample, and fill in @cut. Returns 0 or -ENOMEM. */
int cut_sample__init(struct cut_sample *cut, struct callchain_join *join, struct thread *thread,
		     const struct perf_sample *sample, const struct unwind_stack *stack);

/* Afterwards @cut has nothing to join. All zeroes is such a one too. */
void cut_sample__exit(struct cut_sample *cut);

#endif /* __PERF_STITCH_JOIN_SAMPLE_H */

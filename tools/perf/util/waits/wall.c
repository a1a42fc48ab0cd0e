// SPDX-License-Identifier: GPL-2.0
#include "waits/wall.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "evsel.h"
#include "sample.h"

/* A thread that runs in short bursts gets a clock's samples by chance, and may catch up. */
#define CATCH_UP_PERIODS	64

/**
 * struct wall_thread - One thread's time.
 * @task: Its IDs.
 * @is_open: Its time is being accounted for.
 * @weighed: The time up to which its weights so far reach.
 * @last: The time of its last record.
 */
struct wall_thread {
	struct wait_task task;
	bool is_open;
	u64 weighed, last;
};

/* A file may start in the middle of a span, which is then taken to begin at @start. */
static struct wall_thread *wall_clock__thread(struct wall_clock *clock,
					      const struct perf_sample *sample, u64 start)
{
	struct wall_thread *thread = u64_map__find(&clock->threads, sample->tid) ?:
			u64_map__add_zeroed(&clock->threads, sample->tid, sizeof(*thread));

	if (!thread)
		return NULL;

	if (!thread->is_open)
		*thread = (struct wall_thread){ .is_open = true, .weighed = start };
	thread->task = (struct wait_task){ sample->pid, sample->tid, sample->cpu };
	thread->last = sample->time;
	return thread;
}

static u64 wall_thread__unweighed(const struct wall_thread *thread)
{
	return thread->last > thread->weighed ? thread->last - thread->weighed : 0;
}

static int wall_clock__leave(struct wall_clock *clock, struct wall_thread *thread, u64 keep)
{
	u64 ns = wall_thread__unweighed(thread);

	if (ns <= keep)
		return 0;

	thread->weighed += ns - keep;
	return clock->left_over(clock, thread->task, thread->last, ns - keep);
}

/* The time that the event takes for one sample on average; 0 if it does not say. */
static u64 usual_ns(const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;

	if (evsel__is_clock(sample->evsel))
		return sample->period;
	return attr->freq && attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
}

int wall_clock__weigh(struct wall_clock *clock, const struct perf_sample *sample, bool is_wait,
		      u64 *ns)
{
	struct wall_thread *thread;

	*ns = is_wait ? sample->period : usual_ns(sample);
	if (!clock->has_all_waits)
		return 0;

	thread = wall_clock__thread(clock, sample, sample->time - min(*ns, sample->time));
	if (!thread)
		return -ENOMEM;

	if (is_wait) {
		thread->weighed += *ns;
		return 0;
	}

	if (!evsel__is_clock(sample->evsel) || *ns > wall_thread__unweighed(thread))
		*ns = wall_thread__unweighed(thread);
	thread->weighed += *ns;
	return wall_clock__leave(clock, thread, CATCH_UP_PERIODS * sample->period);
}

int wall_clock__span(struct wall_clock *clock, const struct perf_sample *id, bool begins)
{
	struct wall_thread *thread = wall_clock__thread(clock, id, id->time);

	if (!thread)
		return -ENOMEM;

	thread->is_open = begins;
	return begins ? 0 : wall_clock__leave(clock, thread, /*keep=*/0);
}

int wall_clock__finish(struct wall_clock *clock)
{
	struct u64_map_slot *slot;
	int err = 0;

	u64_map__for_each(&clock->threads, slot)
		err = err ?: wall_clock__leave(clock, slot->value, /*keep=*/0);
	return err;
}

void wall_clock__exit(struct wall_clock *clock)
{
	u64_map__free_all(&clock->threads);
}

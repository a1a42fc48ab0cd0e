// SPDX-License-Identifier: GPL-2.0
/* What the joiner learns from each sample: the sites of its frames, and their callers. */
#include "stitch/join.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "huge-alloc.h"
#include "stitch/join-internal.h"

/* The outer frames were in the last sample too, and few sites all stay in the cache. */
#define PREFETCH_FRAMES		16U
#define PREFETCH_SITES_MIN	4096

struct callchain_join *callchain_join__new(void)
{
	struct callchain_join *join = zalloc(sizeof(*join));

	if (!join)
		return NULL;

	join->site_pool = huge_alloc(JOIN_SITES_MAX * sizeof(*join->site_pool));
	join->tally_pool = calloc(JOIN_TALLIES_MAX, sizeof(*join->tally_pool));
	if (join->site_pool && join->tally_pool)
		return join;

	callchain_join__delete(join);
	return NULL;
}

static void callchain_join__debug(const struct callchain_join *join)
{
	const u64 *nr = join->verdicts;

	pr_debug("Joiner: %" PRIu64 " samples, %u sites, %zu KB, trimmed %u times\n", join->clock,
		 join->sites.nr, join->bytes / 1024, join->nr_trims);
	pr_debug("Joined frames: %" PRIu64 " by the same registers, %" PRIu64 " within one call, %"
		 PRIu64 " by the address, %" PRIu64 " with no rival, %" PRIu64 " on trust\n",
		 nr[JOIN_SAME_REGISTERS], nr[JOIN_SAME_CALL], nr[JOIN_SAME_ADDRESS],
		 nr[JOIN_NO_RIVAL], nr[JOIN_ON_TRUST]);
	pr_debug("Stacks left cut: %" PRIu64 " with no caller seen, %" PRIu64 " contested, %"
		 PRIu64 " unproven\n", nr[JOIN_UNSEEN], nr[JOIN_CONTESTED], nr[JOIN_UNPROVEN]);
}

void callchain_join__delete(struct callchain_join *join)
{
	if (!join)
		return;

	if (join->clock)
		callchain_join__debug(join);

	callchain_join__clear(join);
	free(join->site_pool);
	free(join->tally_pool);
	free(join);
}

size_t callchain_join__bytes(const struct callchain_join *join)
{
	return join->bytes;
}

static struct join_thread *callchain_join__thread(struct callchain_join *join, u64 id)
{
	struct join_thread *thread = u64_map__find(&join->threads, id);

	if (thread)
		return thread;

	thread = u64_map__add_zeroed(&join->threads, id, sizeof(*thread));
	if (!thread)
		return NULL;

	thread->id = id;
	join->bytes += JOIN_THREAD_BYTES;
	return thread;
}

static struct join_site *callchain_join__new_site(struct callchain_join *join, u64 key)
{
	struct join_site *site = join->free_sites ?: &join->site_pool[join->nr_site_pool];

	if (site == &join->site_pool[JOIN_SITES_MAX] || u64_map__set(&join->sites, key, site))
		return NULL;

	if (site == join->free_sites)
		join->free_sites = site->next_free;
	else
		join->nr_site_pool++;
	join->bytes += JOIN_SITE_BYTES;

	*site = (struct join_site){
		.key = key,
		.runs = &site->first_run,
		.alloc = 1,
		.stop = CALLCHAIN_STOP_DUMP_END,
	};
	__set_bit(join_key__bit(key), join->present);
	if (join->nr_trims && test_bit(join_key__bit(key), join->contested)) {
		site->several_callers = true;
		site->has_forgotten = true;
	}
	return site;
}

/* Find or add the site of @frame. @guess, which may be NULL, saves most searches. */
static struct join_site *callchain_join__site(struct callchain_join *join,
					      struct join_thread *thread,
					      const struct unwind_frame *frame,
					      struct join_site *guess)
{
	/* In generated code, only the same address shows that it is the same function. */
	u64 func = frame->func ?: frame->ip, key = join_site__key(thread, func, frame->cfa);
	struct join_site *site = guess;

	if (!site || site->key != key)
		site = u64_map__find(&join->sites, key);
	if (!site) {
		site = callchain_join__new_site(join, key);
		if (!site)
			return NULL;

		site->thread = thread;
		site->func = func;
		site->cfa = frame->cfa;
	}
	site->last_seen = join->clock;
	return site;
}

int join_site__resize(struct join_site *site, struct callchain_join *join, u32 alloc)
{
	bool is_inline = site->runs == &site->first_run;
	struct join_run *runs = reallocarray(is_inline ? NULL : site->runs, alloc, sizeof(*runs));

	if (!runs)
		return -ENOMEM;

	if (is_inline)
		*runs = site->first_run;
	else
		join->bytes -= site->alloc * sizeof(*runs);
	join->bytes += alloc * sizeof(*runs);
	site->runs = runs;
	site->alloc = alloc;
	return 0;
}

/* Add a sighting. @previous is the time of the last sample that reached the site's place. */
static int join_site__add(struct join_site *site, struct callchain_join *join,
			  struct join_run *seen, u32 previous)
{
	struct join_run *last = site->nr ? &site->runs[site->nr - 1] : NULL;

	if (last)
		site->longest_gap = max(site->longest_gap, seen->first - last->last);

	seen->follows_gap = last && last->last != previous;
	if (last && join_run__is_alike(last, seen)) {
		last->has_gap |= seen->follows_gap;
		last->last = seen->last;
		last->count++;
		return 0;
	}

	if (!last || !join_run__same_caller(last, seen)) {
		if (last && !site->several_callers) {
			site->several_callers = true;
			site->rivals_time = 0;
		}
		if (callchain_join__see_call(join, site, seen))
			return -ENOMEM;
	}

	if (site->nr == site->alloc &&
	    join_site__resize(site, join, max(site->alloc * 2, 4U)))
		return -ENOMEM;

	site->runs[site->nr++] = *seen;
	return 0;
}

/* Does the stack end for a reason that any other sample would meet at that frame? */
static bool is_final(enum callchain_stop stop)
{
	return stop != CALLCHAIN_STOP_DUMP_END && stop != CALLCHAIN_STOP_MAX_STACK &&
	       stop != CALLCHAIN_STOP_BAD_FRAME;
}

/**
 * struct lesson - The frames of a stack that have sites.
 * @first: The innermost.
 * @last: The outermost, whose caller the stack does not tell.
 * @is_final: No other stack would tell it either.
 */
struct lesson {
	const struct unwind_frame *first, *last;
	bool is_final;
};

static bool lesson__init(struct lesson *lesson, const struct unwind_stack *stack)
{
	const struct unwind_frame *frame = &stack->frames[stack->user], *end;

	if (stack->nr == stack->user)
		return false;

	/* Skid repair leaves frames at the top that have no place on the stack. */
	end = unwind_stack__last(stack);
	while (frame < end && (!frame->cfa || frame->origin == CALLCHAIN_ORIGIN_PRECISE))
		frame++;
	if (!frame->cfa)
		return false;

	lesson->first = frame;
	while (frame < end && frame[1].cfa)
		frame++;

	/* A frame that ends its stack needs no CFA to be known again. */
	if (frame + 1 == end && is_final(stack->stop))
		frame++;
	lesson->last = frame;
	lesson->is_final = frame == end && is_final(stack->stop);
	return true;
}

static int join_thread__add_sample(struct join_thread *thread, struct callchain_join *join,
				   u64 reach)
{
	struct join_timeline *timeline = &thread->timeline;
	u32 alloc = timeline->alloc;
	int err = join_timeline__add(timeline, reach);

	join->bytes += (timeline->alloc - alloc) * sizeof(*timeline->moments);
	thread->last_seen = ++join->clock;
	return err;
}

/* Most sites are in no cache of the CPU. Asking for all of a stack's at once overlaps the waits. */
static void callchain_join__prefetch(const struct callchain_join *join,
				     const struct join_thread *thread, const struct lesson *lesson)
{
	unsigned int depth = lesson->last - lesson->first, nr = min(depth, PREFETCH_FRAMES);
	const struct join_site *sites[PREFETCH_FRAMES];
	u64 keys[PREFETCH_FRAMES];

	if (join->sites.nr < PREFETCH_SITES_MIN)
		return;

	for (unsigned int i = 0; i < nr; i++) {
		keys[i] = join_site__key(thread, lesson->first[i].func, lesson->first[i].cfa);
		u64_map__prefetch(&join->sites, keys[i]);
	}
	for (unsigned int i = 0; i < nr; i++) {
		sites[i] = u64_map__find(&join->sites, keys[i]);
		if (sites[i]) {
			__builtin_prefetch(sites[i]);
			__builtin_prefetch(&sites[i]->longest_gap);
		} else {
			u64_map__prefetch(&join->funcs, lesson->first[i].func);
		}
	}
	for (unsigned int i = 0; i < nr; i++) {
		if (sites[i] && sites[i]->nr)
			__builtin_prefetch(&sites[i]->runs[sites[i]->nr - 1].last);
	}
}

int callchain_join__learn(struct callchain_join *join, u64 id, const struct unwind_stack *stack,
			  struct join_point *point)
{
	struct join_run seen = { .count = 1 };
	const struct unwind_frame *frame;
	struct join_thread *thread;
	struct join_lookout look;
	struct join_site *site;
	struct lesson lesson;
	u32 moment;

	*point = (struct join_point){};
	if (!lesson__init(&lesson, stack))
		return 0;

	thread = callchain_join__thread(join, id);
	if (!thread ||
	    join_thread__add_sample(thread, join, lesson.is_final ? ~0ULL : lesson.last->cfa - 1))
		return -ENOMEM;

	callchain_join__prefetch(join, thread, &lesson);
	moment = thread->timeline.nr - 1;
	look = join_timeline__lookout(&thread->timeline, moment);
	seen.first = thread->timeline.now;
	seen.last = thread->timeline.now;

	site = callchain_join__site(join, thread, lesson.first, /*guess=*/NULL);
	for (frame = lesson.first; site && frame < lesson.last; frame++) {
		struct join_site *guess = site->nr ? site->runs[site->nr - 1].caller : NULL;
		const struct unwind_frame *caller = frame + 1;
		bool is_trampoline = seen.ip && frame->is_activation && caller->is_activation;

		seen.caller = callchain_join__site(join, thread, caller, guess);
		if (!seen.caller)
			return -ENOMEM;

		seen.return_address = caller->ip;
		seen.caller_state = frame->state;
		seen.is_inherited = frame->state == caller->state;
		seen.caller_is_activation = caller->is_activation;

		/* Each signal interrupts somewhere else, so a trampoline's caller is not learnt. */
		if (is_trampoline) {
			if (caller == lesson.last && stack->stop == CALLCHAIN_STOP_OTHER_STACK)
				site->stop = stack->stop;
		} else if (join_site__add(site, join, &seen,
					  join_lookout__before(&look, site->cfa))) {
			return -ENOMEM;
		}

		site = seen.caller;
		seen.ip = caller->ip;
		seen.state = frame->state;
	}
	if (!site)
		return -ENOMEM;

	if (lesson.is_final)
		site->stop = stack->stop;

	if (stack->stop == CALLCHAIN_STOP_DUMP_END) {
		*point = (struct join_point){
			.site = site,
			.ip = seen.ip,
			.state = seen.state,
			.moment = moment,
			.beyond = unwind_stack__last(stack) - lesson.last,
		};
	}
	return 0;
}

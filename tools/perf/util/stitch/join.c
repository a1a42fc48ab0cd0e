// SPDX-License-Identifier: GPL-2.0
/*
 * A cut stack's outermost frame also appears, with its caller, in shallower
 * samples of the thread. A frame is known again by its function and its CFA,
 * here called a site, and a stack is completed one caller at a time.
 *
 * A site may have had several callers. The sightings nearest in time, before
 * and after, then vote, and the stack stops unless one caller wins clearly.
 */
#include "stitch/join.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "huge-alloc.h"
#include "u64-map.h"

/* The sightings on either side that have a vote. */
#define VOTERS		8
/* A sighting at the same address with the same registers is likely of the very same call. */
#define SAME_CALL_VOTES	30
/* The share of the votes that a caller needs. */
#define MAJORITY	0.8f

/* What the map adds to a site. */
#define SITE_OVERHEAD	40

/* Sightings of a site, in a row, that differ only in time. */
struct join_run {
	struct join_site *caller;
	u64 return_address;
	/* As in struct join_point: of this frame, and of its caller. */
	u64 ip;
	u32 state, caller_state;
	u32 first, last, count;
	bool caller_is_activation;
};

struct join_site {
	u64 key, cfa;
	struct join_run *runs;
	u32 nr, alloc;
	/* Where the last search ended. Searches mostly move forward in time. */
	u32 cursor;
	bool several_callers;
	/* Why a stack ends here, if there are no runs. */
	enum callchain_stop stop:8;
	/* Most sites never need more. */
	struct join_run first_run;
};

struct callchain_join {
	struct u64_map sites;
	/* Room for CALLCHAIN_JOIN_MAX_BYTES of sites, of which sites.nr are in use. */
	struct join_site *pool;
	size_t bytes;
	u32 time;
};

struct callchain_join *callchain_join__new(void)
{
	struct callchain_join *join = zalloc(sizeof(*join));

	if (!join)
		return NULL;

	join->pool = huge_alloc(CALLCHAIN_JOIN_MAX_BYTES);
	if (!join->pool)
		zfree(&join);
	return join;
}

static void callchain_join__clear(struct callchain_join *join)
{
	for (struct join_site *site = join->pool; site < join->pool + join->sites.nr; site++) {
		if (site->runs != &site->first_run)
			free(site->runs);
	}
	u64_map__exit(&join->sites);
	join->bytes = 0;
}

void callchain_join__delete(struct callchain_join *join)
{
	if (!join)
		return;

	callchain_join__clear(join);
	free(join->pool);
	free(join);
}

size_t callchain_join__bytes(const struct callchain_join *join)
{
	return join->bytes;
}

static int join_site__resize(struct join_site *site, struct callchain_join *join, u32 alloc)
{
	bool first = site->runs == &site->first_run;
	struct join_run *runs = reallocarray(first ? NULL : site->runs, alloc, sizeof(*runs));

	if (!runs)
		return -ENOMEM;

	if (first)
		*runs = site->first_run;
	join->bytes += alloc * sizeof(*runs) - site->alloc * sizeof(*runs);
	site->runs = runs;
	site->alloc = alloc;
	return 0;
}

void callchain_join__trim(struct callchain_join *join)
{
	for (struct join_site *site = join->pool; site < join->pool + join->sites.nr; site++) {
		if (site->nr <= VOTERS)
			continue;

		memmove(site->runs, site->runs + site->nr - VOTERS, VOTERS * sizeof(*site->runs));
		site->nr = VOTERS;
		site->cursor = 0;
		join_site__resize(site, join, VOTERS);
	}
	if (join->bytes > CALLCHAIN_JOIN_MAX_BYTES / 2)
		callchain_join__clear(join);
}

/* A site is known by a hash alone. Two of a million have the same once in 10^7 recordings. */
static u64 mix(u64 val)
{
	val *= GOLDEN_RATIO_64;
	return val ^ val >> 32;
}

/* Find or add the site of @frame. @guess, which may be NULL, saves most searches. */
static struct join_site *callchain_join__site(struct callchain_join *join, u64 thread,
					      const struct unwind_frame *frame,
					      struct join_site *guess)
{
	/* In generated code, only the same address shows that it is the same function. */
	u64 key = mix(mix(mix(thread) + (frame->func ?: frame->ip)) + frame->cfa);
	struct join_site *site = guess && guess->key == key ? guess :
							      u64_map__find(&join->sites, key);

	if (site)
		return site;

	site = &join->pool[join->sites.nr];
	if (join->sites.nr == CALLCHAIN_JOIN_MAX_BYTES / sizeof(*site) ||
	    u64_map__set(&join->sites, key, site))
		return NULL;

	*site = (struct join_site){
		.key = key,
		.cfa = frame->cfa,
		.runs = &site->first_run,
		.alloc = 1,
		.stop = CALLCHAIN_STOP_DUMP_END,
	};
	join->bytes += sizeof(*site) + SITE_OVERHEAD;
	return site;
}

static bool same_caller(const struct join_run *a, const struct join_run *b)
{
	return a->return_address == b->return_address && a->caller == b->caller;
}

static int join_site__add(struct join_site *site, struct callchain_join *join,
			  const struct join_run *seen)
{
	struct join_run *last = site->nr ? &site->runs[site->nr - 1] : NULL;

	if (last && !same_caller(last, seen)) {
		site->several_callers = true;
	} else if (last && last->ip == seen->ip && last->state == seen->state &&
		   last->caller_state == seen->caller_state) {
		last->last = seen->last;
		last->count++;
		return 0;
	}

	if (site->nr == site->alloc && join_site__resize(site, join, site->alloc * 2))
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

int callchain_join__learn(struct callchain_join *join, u64 thread,
			  const struct unwind_stack *stack, struct join_point *point)
{
	const struct unwind_frame *frame = &stack->frames[stack->user], *last;
	struct join_run seen = { .count = 1 };
	struct join_site *site;

	*point = (struct join_point){ .time = ++join->time };
	if (stack->nr == stack->user)
		return 0;

	/* Skid repair leaves frames at the top that have no place on the stack. */
	last = unwind_stack__last(stack);
	while (frame < last && (!frame->cfa || frame->origin == CALLCHAIN_ORIGIN_PRECISE))
		frame++;
	if (!frame->cfa)
		return 0;

	seen.first = join->time;
	seen.last = join->time;
	site = callchain_join__site(join, thread, frame, NULL);

	for (; site && frame < last; frame++) {
		const struct unwind_frame *caller = frame + 1;
		bool ends = caller == last && is_final(stack->stop);

		if (!caller->cfa && !ends)
			break;

		seen.caller = callchain_join__site(join, thread, caller, site->nr ?
						   site->runs[site->nr - 1].caller : NULL);
		seen.return_address = caller->ip;
		seen.caller_state = frame->state;
		seen.caller_is_activation = caller->is_activation;

		/* Each signal interrupts somewhere else, so a trampoline's caller is not learnt. */
		if (frame->is_activation && caller->is_activation && seen.ip) {
			if (ends && stack->stop == CALLCHAIN_STOP_OTHER_STACK)
				site->stop = stack->stop;
		} else if (!seen.caller || join_site__add(site, join, &seen)) {
			return -ENOMEM;
		}

		site = seen.caller;
		seen.ip = caller->ip;
		seen.state = frame->state;
	}
	if (!site)
		return -ENOMEM;

	if (frame == last && is_final(stack->stop))
		site->stop = stack->stop;

	if (stack->stop == CALLCHAIN_STOP_DUMP_END) {
		point->site = site;
		point->ip = seen.ip;
		point->state = seen.state;
		point->beyond = last - frame;
	}
	return 0;
}

/* The index of the first run that ends after @time. */
static u32 join_site__seek(struct join_site *site, u32 time)
{
	while (site->cursor && site->runs[site->cursor - 1].last > time)
		site->cursor--;
	while (site->cursor < site->nr && site->runs[site->cursor].last <= time)
		site->cursor++;
	return site->cursor;
}

struct ballot {
	const struct join_run *run;
	float votes;
};

static bool join_run__is_same_call(const struct join_run *run, const struct join_point *at)
{
	return at->ip && run->ip == at->ip && run->state == at->state;
}

/* The votes of up to @nr sightings of @run, which fall off with their distance in time. */
static float join_run__votes(const struct join_run *run, const struct join_point *at, u32 nr)
{
	float gap = run->count > 1 ? (float)(run->last - run->first) / (run->count - 1) : 0;
	float distance = at->time < run->first ? run->first - at->time :
			 at->time >= run->last ? at->time - run->last : gap / 2;
	float votes = 0;

	for (u32 i = 0; i < nr; i++)
		votes += 1 / sqrtf(1 + distance + i * gap);

	return join_run__is_same_call(run, at) ? votes * SAME_CALL_VOTES : votes;
}

/* Collect the ballots of VOTERS sightings, from run @i in direction @step. */
static unsigned int join_site__poll(const struct join_site *site, const struct join_point *at,
				    u32 i, int step, struct ballot *ballots)
{
	unsigned int nr = 0;

	for (u32 left = VOTERS; left && i < site->nr; i += step) {
		const struct join_run *run = &site->runs[i];
		u32 count = min(left, run->count);

		ballots[nr++] = (struct ballot){ run, join_run__votes(run, at, count) };
		left -= count;
	}
	return nr;
}

/*
 * A long call is far from every sighting, and its own start and end would be
 * outvoted by the phases of the program around it. @ballots has those after the
 * sample, nearest first, and from @before on those before it.
 */
static const struct join_run *long_call(const struct join_point *at, const struct ballot *ballots,
					unsigned int before, unsigned int nr)
{
	const struct join_run *start = before < nr ? ballots[before].run : NULL;
	unsigned int changes = 0;

	if (!start || !join_run__is_same_call(start, at) ||
	    (before && !same_caller(start, ballots[0].run)))
		return NULL;

	for (unsigned int i = 1; i < nr; i++)
		changes += i != before && !same_caller(ballots[i - 1].run, ballots[i].run);

	return changes <= (before ? 2 : 1) ? start : NULL;
}

/* Choose the caller of a frame. @known is its return address, or 0 if that is to be found. */
static const struct join_run *join_point__elect(const struct join_point *at, u64 known)
{
	struct join_site *site = at->site;
	struct ballot ballots[2 * VOTERS], *best = NULL;
	float all = 0, agreeing = 0;
	unsigned int before, nr;
	u32 next;

	if (!site->nr)
		return NULL;

	next = join_site__seek(site, at->time);
	if (!site->several_callers && !known) {
		next -= next == site->nr ||
			(next && !join_run__is_same_call(&site->runs[next], at));
		return &site->runs[next];
	}

	/* A run that spans the sample has sightings on both sides. */
	before = join_site__poll(site, at, next, 1, ballots);
	next += next < site->nr && site->runs[next].first <= at->time;
	nr = before + join_site__poll(site, at, next - 1, -1, ballots + before);

	for (unsigned int i = 0; i < nr; i++) {
		if (known && ballots[i].run->return_address != known)
			continue;
		all += ballots[i].votes;
		if (!best || ballots[i].votes > best->votes)
			best = &ballots[i];
	}
	for (unsigned int i = 0; best && i < nr; i++) {
		if (same_caller(ballots[i].run, best->run))
			agreeing += ballots[i].votes;
	}
	if (best && agreeing >= MAJORITY * all)
		return best->run;

	return known ? NULL : long_call(at, ballots, before, nr);
}

void join_point__complete(const struct join_point *point, struct unwind_stack *stack)
{
	struct join_point at = *point;

	while (at.site) {
		u64 known = at.beyond ? stack->frames[stack->nr - at.beyond].ip : 0;
		const struct join_run *run = join_point__elect(&at, known);

		if (!run) {
			if (!at.site->nr && !at.beyond)
				stack->stop = at.site->stop;
			return;
		}
		/* Only a frame that ends a stack is without a CFA. */
		if (run->caller->cfa && run->caller->cfa <= at.site->cfa)
			return;

		if (at.beyond)
			at.beyond--;
		else if (!unwind_stack__push(stack, run->return_address, CALLCHAIN_ORIGIN_JOINED,
					     run->caller_is_activation))
			return;

		/* Another call's registers would only make its own sightings confirm it. */
		at.ip = join_run__is_same_call(run, &at) ? run->return_address : 0;
		at.site = run->caller;
		at.state = run->caller_state;
	}
}

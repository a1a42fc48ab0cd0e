/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_INTERNAL_H
#define __PERF_STITCH_JOIN_INTERNAL_H

/* What the files of the joiner share. */

#include <linux/kernel.h>
#include <linux/bitops.h>

#include "stitch/join-timeline.h"
#include "stitch/join.h"
#include "u64-map.h"

/**
 * struct join_run - Sightings of a site, in a row, that differ only in time.
 * @caller: The caller's site.
 * @return_address: The address in the caller.
 * @ip: As in struct join_point.
 * @state: Likewise.
 * @caller_state: The same for the caller's frame.
 * @first: The time of the first sighting.
 * @last: That of the last.
 * @count: How many there are.
 * @caller_is_activation: See struct unwind_frame.
 * @is_inherited: @caller_state is also what the caller's own caller left.
 * @follows_gap: Since the run before this one, a sample has lacked the frame.
 * @has_gap: So has one between @first and @last.
 */
struct join_run {
	struct join_site *caller;
	u64 return_address, ip;
	u32 state, caller_state;
	u32 first, last, count;
	bool caller_is_activation, is_inherited, follows_gap, has_gap;
};

static inline bool join_run__same_caller(const struct join_run *a, const struct join_run *b)
{
	return a->return_address == b->return_address && a->caller == b->caller;
}

/* May the two be of one call? Its caller's registers cannot change while it lasts. */
static inline bool join_run__same_call(const struct join_run *a, const struct join_run *b)
{
	return join_run__same_caller(a, b) && a->caller_state == b->caller_state;
}

static inline bool join_run__is_alike(const struct join_run *a, const struct join_run *b)
{
	return join_run__same_call(a, b) && a->ip == b->ip && a->state == b->state;
}

/**
 * enum join_rivals - What else can have called a site, besides the first known caller.
 * @JOIN_RIVALS_NONE: Nothing. The function is entered by that call alone.
 * @JOIN_RIVALS_REMOTE: It has other callers, or is called through a pointer or from
 *	other files, but none of those is known to leave its frame at this very place.
 * @JOIN_RIVALS_PRESENT: Another call would, from a frame that samples have shown.
 * @JOIN_RIVALS_LOOKALIKE: Another function would in the caller's stead, as its frame
 *	is of the same size. No call is known to put it there, but one might.
 * @JOIN_RIVALS_DETOUR: Another chain of calls would, whose sizes add up to the same.
 * @JOIN_RIVALS_TWIN: A lookalike, which some call may put there.
 * @JOIN_RIVALS_SEEN: Samples show several callers at this site.
 *
 * These are flags, as a site may have rivals of several kinds.
 */
enum join_rivals {
	JOIN_RIVALS_NONE	= 0,
	JOIN_RIVALS_REMOTE	= 1 << 0,
	JOIN_RIVALS_PRESENT	= 1 << 1,
	JOIN_RIVALS_LOOKALIKE	= 1 << 2,
	JOIN_RIVALS_DETOUR	= 1 << 3,
	JOIN_RIVALS_TWIN	= 1 << 4,
	JOIN_RIVALS_SEEN	= 1 << 5,
};

/**
 * struct join_thread - A thread.
 * @id: What callchain_join__learn() was given for it.
 * @timeline: Its samples.
 * @last_seen: The joiner's clock at the last of them.
 */
struct join_thread {
	u64 id;
	struct join_timeline timeline;
	u64 last_seen;
};

/**
 * struct join_trust - How many stacks take a site's caller on trust.
 * @given: The number that have.
 * @forecast: The number that rehearsals say will ask to.
 */
struct join_trust {
	u32 given, forecast;
};

/**
 * struct join_site - A function at one place of one thread's stack.
 * @key: See join_site__key(); 0 if the site is free.
 * @cfa: The place; 0 for a frame that ends its stack.
 * @runs: Its sightings with a caller, in the order of time.
 * @nr: How many runs there are.
 * @alloc: The capacity of @runs.
 * @last_seen: The joiner's clock at the last sample that showed the site, or was joined by it.
 * @several_callers: It has had more than one caller.
 * @shares_registers: Two of them have left the same registers at the same address.
 * @has_forgotten: Some sightings have been dropped.
 * @is_seen_late: Some are late ones; see join-late.h.
 * @stop: Why a stack ends here, if there are no runs.
 * @rivals: An enum join_rivals of the unseen ones, as it was at @rivals_time.
 * @first_run: Room for @runs. Most sites never need more.
 * @func: The function; in generated code, the address in it.
 * @thread: The thread.
 * @next_free: For a free site, the next.
 * @rivals_time: See @rivals; 0 if that has not been worked out.
 * @no_call_time: When join_site__find_only_call() last failed.
 * @longest_gap: The longest time between two sightings in a row.
 * @cursor: Where the last search of @runs ended. Searches mostly move forward.
 * @nr_tallied: How many runs the tallies count, the last perhaps in part.
 * @tallied_of_last: How many sightings of that last run they count.
 * @nr_calls: How many different calls those are; see join_run__same_call().
 * @nr_sightings: How many sightings they are.
 * @strict: The trust that is held to the lower limit; see walk__may_trust().
 * @lenient: That which is held to the higher one.
 */
struct join_site {
	u64 key, cfa;
	struct join_run *runs;
	u32 nr, alloc;
	u64 last_seen;
	bool several_callers, shares_registers, has_forgotten, is_seen_late;
	u8 stop, rivals;
	struct join_run first_run;
	u64 func;
	union {
		struct join_thread *thread;
		struct join_site *next_free;
	};
	u32 rivals_time, no_call_time, longest_gap, cursor;
	u32 nr_tallied, tallied_of_last, nr_calls, nr_sightings;
	struct join_trust strict, lenient;
};

static inline u64 join_site__key(const struct join_thread *thread, u64 func, u64 cfa)
{
	return u64_map__key(u64_map__key(thread->id, func), cfa) ?: 1;
}

/**
 * struct join_tally - A summary of some sightings of one site.
 * @run: The index of the first run among them.
 * @count: How many they are.
 * @last: The time of the last.
 * @nr_lone: For those at one address: how many have registers that no other has.
 * @several_callers: They show more than one caller.
 * @several_calls: They show more than one call; see join_run__same_call().
 * @recurs: For those of one call: they cannot all be of one, since the frame was
 *	gone in between. So these registers come up again and again.
 */
struct join_tally {
	u32 run, count, last, nr_lone;
	bool several_callers, several_calls, recurs;
};

/**
 * enum join_verdict - Why a frame gets a caller, or does not.
 * @JOIN_SAME_REGISTERS: All sightings with this frame's registers have that caller.
 * @JOIN_SAME_CALL: The samples before and after are within one call.
 * @JOIN_SAME_ADDRESS: Of several callers, only that one gets to the frame's address.
 * @JOIN_NO_RIVAL: No other call would leave the function at this place.
 * @JOIN_ON_TRUST: It is the only caller seen nearby, and few stacks depend on that.
 * @JOIN_UNSEEN: No sample shows a caller.
 * @JOIN_CONTESTED: Samples show several.
 * @JOIN_UNPROVEN: Samples show one, but it may not be this frame's.
 * @JOIN_VERDICT_MAX: The number of verdicts.
 */
enum join_verdict {
	JOIN_SAME_REGISTERS,
	JOIN_SAME_CALL,
	JOIN_SAME_ADDRESS,
	JOIN_NO_RIVAL,
	JOIN_ON_TRUST,
	JOIN_UNSEEN,
	JOIN_CONTESTED,
	JOIN_UNPROVEN,
	JOIN_VERDICT_MAX,
};

/* Of each function, this many return addresses are remembered. */
#define JOIN_FUNC_CALLS_MAX	7
/* The size, in bits, of a filter of sites. A bit that is set may be another site's. */
#define JOIN_FILTER_BITS	(1U << 20)

/**
 * struct join_func - The calls of a function that samples have shown, at any site.
 * @nr: How many there are.
 * @sizes: The size of the calling frame, as it was first seen; 0 if unknown.
 * @ras: Their return addresses.
 */
struct join_func {
	unsigned int nr;
	u32 sizes[JOIN_FUNC_CALLS_MAX];
	u64 ras[JOIN_FUNC_CALLS_MAX];
};

/**
 * struct callchain_join - The joiner.
 * @threads: Each struct join_thread, by its ID.
 * @sites: Each struct join_site, by its key.
 * @funcs: Each struct join_func, by the function's address.
 * @tallies: Each struct join_tally.
 * @callers: What searches for rivals have found out, while @clock was @callers_clock.
 * @callers_clock: See @callers.
 * @site_pool: Room for JOIN_SITES_MAX sites.
 * @nr_site_pool: How much of that has ever been used.
 * @free_sites: The sites there that trimming has freed.
 * @tally_pool: Room for JOIN_TALLIES_MAX tallies, of which @tallies.nr are in use.
 * @bytes: The memory that all this takes.
 * @clock: The number of samples that have been learnt.
 * @tallies_dropped: The @clock when the tallies were last dropped for want of room.
 * @verdicts: How often each enum join_verdict was given.
 * @nr_trims: How often the joiner has been trimmed.
 * @present: A filter of all sites.
 * @contested: A filter of the sites with several callers that trimming has freed.
 */
struct callchain_join {
	struct u64_map threads, sites, funcs, tallies, callers;
	u64 callers_clock;
	struct join_site *site_pool, *free_sites;
	size_t nr_site_pool;
	struct join_tally *tally_pool;
	size_t bytes;
	u64 clock, tallies_dropped;
	u64 verdicts[JOIN_VERDICT_MAX];
	unsigned int nr_trims;
	unsigned long present[BITS_TO_LONGS(JOIN_FILTER_BITS)];
	unsigned long contested[BITS_TO_LONGS(JOIN_FILTER_BITS)];
};

/* In bytes: what an entry of a struct u64_map takes on average, with its share of free slots. */
#define JOIN_MAP_ENTRY		32
#define JOIN_SITE_BYTES		(sizeof(struct join_site) + JOIN_MAP_ENTRY)
#define JOIN_THREAD_BYTES	(sizeof(struct join_thread) + JOIN_MAP_ENTRY)
#define JOIN_FUNC_BYTES		(sizeof(struct join_func) + JOIN_MAP_ENTRY)

#define JOIN_SITES_MAX		(CALLCHAIN_JOIN_MAX_BYTES / sizeof(struct join_site))
/* At 32 MB with their map. */
#define JOIN_TALLIES_MAX	(3U << 18)

/* A site's bit in a filter. */
static inline unsigned int join_key__bit(u64 key)
{
	return hash_64(key, 32) % JOIN_FILTER_BITS;
}

/* join.c */
int join_site__resize(struct join_site *site, struct callchain_join *join, u32 alloc);

/* join-trim.c: forget everything. */
void callchain_join__clear(struct callchain_join *join);

/*
 * join-tally.c: bring a site's tallies up to date, which the lookups below depend on.
 * Returns 0, -E2BIG if there is no room for them, or -ENOMEM.
 */
int join_site__tally(struct join_site *site, struct callchain_join *join);
void callchain_join__drop_tallies(struct callchain_join *join);

static inline bool callchain_join__has_many_tallies(const struct callchain_join *join)
{
	return join->tallies.nr > JOIN_TALLIES_MAX / 2;
}

/* The sightings at @ip; with the registers @state too; of the call of @run; and from @ra. */
struct join_tally *join_site__at(const struct join_site *site, const struct callchain_join *join,
				 u64 ip);
struct join_tally *join_site__with_registers(const struct join_site *site,
					     const struct callchain_join *join, u64 ip, u32 state);
struct join_tally *join_site__of_call(const struct join_site *site,
				      const struct callchain_join *join,
				      const struct join_run *run);
struct join_tally *join_site__of_caller(const struct join_site *site,
					const struct callchain_join *join, u64 ra);

/* join-rivals.c */
int callchain_join__see_call(struct callchain_join *join, const struct join_site *site,
			     const struct join_run *run);
void callchain_join__drop_callers(struct callchain_join *join);

/* The rivals that no sample shows at the site. With several callers, it must be tallied. */
enum join_rivals join_site__unseen_rivals(struct join_site *site, struct callchain_join *join,
					  const struct join_graph *graph);

/*
 * For a site that no sample shows with a caller: if its function has just one call,
 * and samples show the calling frame at the very place that fits, fill in @run.
 */
bool join_site__find_only_call(struct join_site *site, struct callchain_join *join,
			       const struct join_graph *graph, struct join_run *run);

#endif /* __PERF_STITCH_JOIN_INTERNAL_H */

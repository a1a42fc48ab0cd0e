// SPDX-License-Identifier: GPL-2.0
/*
 * Which caller did this sample's frame have?
 *
 * A cut sample is deep, and the sightings of its last frame are shallow. They are
 * no fair poll: a vote among them gives the time of a rare caller that goes deep
 * to a common one that does not. So ask for evidence about the sample itself, the
 * strongest first:
 *
 * 1. Sightings at the same address with the same callee-saved registers all have
 *    one caller. If they have several, nothing can tell those apart.
 * 2. The samples before and after show one and the same call still running.
 * 3. Of several callers that are often seen, only one ever gets to this address.
 * 4. No other call in the program would leave the function at this place.
 *
 * Registers prove less than they seem to. In
 *
 *	for (i = 0; i < n; i++) { small(); big(); }
 *
 * both callers may just pass on the loop's i, so a sighting under small() matches
 * the deep samples under big() in the same round. Such registers, and those that
 * call after call has had, count only where the code has no rival.
 *
 * Failing all that, the only caller that was seen nearby is taken on trust, but by
 * so few stacks that the profile holds even if it is wrong for all of them.
 */
#include <linux/kernel.h>

#include "stitch/join-internal.h"

/*
 * Sightings speak for the time before their first and after their last for this
 * many of the mean intervals between them. Random ones leave a longer gap
 * once in 50 times.
 */
#define GAP_INTERVALS		4
/* Or, as a program that goes down and up again is seen in bursts, for this many of the longest. */
#define LONGEST_GAPS		2
/*
 * The number of mean intervals where registers are known to tell a site's callers
 * apart. The longest gap there may be another caller's, so this allows for bursts.
 */
#define GAP_INTERVALS_CONTESTED	12

/*
 * This many sightings that agree are taken for a pattern, and fewer for chance. Of
 * two callers that are seen equally often, one has them all once in 128 times.
 */
#define SIGHTINGS_MIN		8

/*
 * Registers are foreign to an address that has this many sightings, if those
 * keep repeating: no more than one in FOREIGN_LONE_ONE_IN has registers of its own.
 */
#define FOREIGN_SIGHTINGS_MIN	16
#define FOREIGN_LONE_ONE_IN	20

/*
 * When all of a site's sightings are on one side of a sample, and of calls that
 * have ended, it takes this many. With one, about 30% of clang's joins there are false.
 */
#define ONE_SIDED_SIGHTINGS_MIN	2

/*
 * The share of a thread's samples that may take one site's caller on trust. It is
 * larger where the frame that called is at least known to have been on the stack.
 */
#define TRUST_ONE_IN		200
#define TRUST_PRESENT_ONE_IN	10
/* The number that may in any case, for short recordings. */
#define TRUST_MIN		16

/* The rivals that are other functions, and that some chain of calls would put in place. */
#define FITTING_RIVALS		(JOIN_RIVALS_DETOUR | JOIN_RIVALS_TWIN)

/* A return address that is known is looked for among this many runs on either side. */
#define KNOWN_RUNS_MAX		64

/**
 * struct walk - A cut sample on its way to the root.
 * @join: The joiner.
 * @graph: The program.
 * @look: The samples around it.
 * @time: Its time.
 * @site: The frame that it has got to.
 * @ip: As in struct join_point.
 * @state: Likewise.
 * @is_foreign: An inner frame's registers were unlike all that are usual there. So
 *	the sample is of another kind of call than the sightings, and may have
 *	another caller.
 * @is_rehearsal: See callchain_join__rehearse().
 * @only_call: Room for a caller that the code shows, and no sighting.
 */
struct walk {
	struct callchain_join *join;
	const struct join_graph *graph;
	struct join_lookout look;
	u32 time;
	struct join_site *site;
	u64 ip;
	u32 state;
	bool is_foreign, is_rehearsal;
	struct join_run only_call;
};

/**
 * struct neighbours - The sightings of a site around a sample.
 * @nearest: The last run before it, or else the first.
 * @before: That run, if nothing shows that its frame has gone since; else NULL.
 * @after: The next run, if nothing shows that its frame came only later; else NULL.
 * @on_both_sides: There are sightings before the sample and after it.
 */
struct neighbours {
	const struct join_run *nearest, *before, *after;
	bool on_both_sides;
};

/* The index of the first run that ends after @time. */
static u32 join_site__seek(struct join_site *site, u32 time)
{
	while (site->cursor && site->runs[site->cursor - 1].last > time)
		site->cursor--;
	while (site->cursor < site->nr && site->runs[site->cursor].last <= time)
		site->cursor++;
	return site->cursor;
}

static struct neighbours walk__neighbours(struct walk *walk)
{
	struct join_site *site = walk->site;
	u32 i = join_site__seek(site, walk->time);
	const struct join_run *earlier = i > 0 ? &site->runs[i - 1] : NULL;
	const struct join_run *later = i < site->nr ? &site->runs[i] : NULL;
	struct neighbours around = { .nearest = earlier ?: later };

	if (later && later->first < walk->time) {
		around.nearest = later;
		around.on_both_sides = true;
		if (!later->has_gap) {
			around.before = later;
			around.after = later;
		}
		return around;
	}

	around.on_both_sides = earlier && later;
	if (earlier && earlier->last == join_lookout__before(&walk->look, site->cfa))
		around.before = earlier;
	if (later && later->first == join_lookout__after(&walk->look, site->cfa))
		around.after = later;
	return around;
}

/* Do @count sightings, from the time @first to @last, speak for the sample's time? */
static bool walk__is_covered(const struct walk *walk, u32 first, u32 last, u32 count)
{
	u32 interval = count > 1 ? DIV_ROUND_UP(last - first, count - 1) : 1;
	u64 gap;

	if (walk->site->several_callers)
		gap = (u64)interval * GAP_INTERVALS_CONTESTED;
	else
		gap = max((u64)interval * GAP_INTERVALS,
			  (u64)walk->site->longest_gap * LONGEST_GAPS);

	return walk->time + gap >= first && walk->time <= last + gap;
}

static bool walk__is_covered_by(const struct walk *walk, const struct join_tally *tally)
{
	return walk__is_covered(walk, walk->site->runs[tally->run].first, tally->last,
				tally->count);
}

/* Was the site's caller seen in call after call, but only long before the sample or after? */
static bool walk__is_far_from_sightings(const struct walk *walk)
{
	const struct join_site *site = walk->site;

	if (site->nr_sightings < SIGHTINGS_MIN ||
	    walk__is_covered(walk, site->runs->first, site->runs[site->nr - 1].last,
			     site->nr_sightings))
		return false;
	return site->nr_calls > 1 || join_site__of_call(site, walk->join, site->runs)->recurs;
}

/* Does @run show that, at the frame's address, the registers are still its caller's? */
static bool walk__has_callers_registers(const struct walk *walk, const struct join_run *run)
{
	return walk->state && run->ip == walk->ip && run->state == run->caller_state;
}

/*
 * A run of the call that the sample seems to lie in, or NULL. If the caller's
 * registers are the same in call after call, they cannot tell whether it does.
 */
static const struct join_run *walk__running_call(const struct walk *walk,
						 const struct neighbours *around)
{
	const struct join_run *run = around->before ?: around->after;

	if (!run || (around->after && !join_run__same_call(run, around->after)))
		return NULL;
	if (walk__has_callers_registers(walk, run) && walk->state != run->caller_state)
		return NULL;
	if (walk__is_far_from_sightings(walk))
		return NULL;
	return join_site__of_call(walk->site, walk->join, run)->recurs ? NULL : run;
}

static enum join_rivals walk__rivals(const struct walk *walk)
{
	if (walk->site->several_callers)
		return JOIN_RIVALS_SEEN;
	return join_site__unseen_rivals(walk->site, walk->join, walk->graph);
}

/* Does the site have a rival of any of the @kinds, which are of enum join_rivals? */
static bool walk__has_rival(const struct walk *walk, unsigned int kinds)
{
	return walk__rivals(walk) & kinds;
}

static bool is_foreign_to(const struct join_tally *at)
{
	return at && at->count >= FOREIGN_SIGHTINGS_MIN &&
	       at->nr_lone <= at->count / FOREIGN_LONE_ONE_IN;
}

/* The caller that might be taken on trust, or NULL. @alike is as in walk__judge(). */
static const struct join_run *walk__candidate(const struct walk *walk,
					      const struct neighbours *around,
					      const struct join_tally *alike)
{
	const struct join_site *site = walk->site;
	const struct join_tally *at = join_site__at(site, walk->join, walk->ip);
	const struct join_run *running = around->before ?: around->after, *run;

	if (!site->several_callers) {
		if (running || around->on_both_sides || alike)
			return running ?: around->nearest;
		return at && at->count >= ONE_SIDED_SIGHTINGS_MIN ? around->nearest : NULL;
	}

	/* Each of the callers may make the function take calls of its own. */
	if (site->has_forgotten || !(alike || (at && !at->several_callers && running)))
		return NULL;

	run = &site->runs[alike ? alike->run : at->run];
	if ((around->before && !join_run__same_caller(around->before, run)) ||
	    (around->after && !join_run__same_caller(around->after, run)))
		return NULL;
	return run;
}

static bool walk__is_among_sightings(const struct walk *walk, const struct neighbours *around)
{
	const struct join_site *site = walk->site;

	if (around->on_both_sides)
		return true;
	return (around->before || around->after) &&
	       walk__is_covered(walk, site->runs->first, site->runs[site->nr - 1].last,
				site->nr_sightings);
}

/* Count the sample among those that take the site's caller on trust, unless there are too many. */
static bool walk__may_trust(struct walk *walk, enum join_rivals rivals,
			    const struct neighbours *around)
{
	struct join_site *site = walk->site;
	bool is_lenient = (rivals & ~JOIN_RIVALS_REMOTE) == JOIN_RIVALS_PRESENT &&
			  walk__is_among_sightings(walk, around);
	u32 limit = site->thread->timeline.now / (is_lenient ? TRUST_PRESENT_ONE_IN : TRUST_ONE_IN);
	struct join_trust *trust = is_lenient ? &site->lenient : &site->strict;

	if (walk->is_rehearsal) {
		trust->forecast += CALLCHAIN_JOIN_REHEARSE_ONE_IN;
		return true;
	}
	if (max(trust->given + 1, trust->forecast) > max_t(u32, limit, TRUST_MIN))
		return false;

	trust->given++;
	return true;
}

/**
 * struct decision - What is to become of a frame.
 * @verdict: Whether it gets a caller, and why.
 * @run: A sighting of that caller, or NULL.
 * @caller_state: The registers of the caller in this sample; 0 if they are not known.
 */
struct decision {
	enum join_verdict verdict;
	const struct join_run *run;
	u32 caller_state;
};

static struct decision walk__refuse(const struct walk *walk)
{
	return (struct decision){
		.verdict = walk->site->several_callers ? JOIN_CONTESTED : JOIN_UNPROVEN,
	};
}

static struct decision decide(enum join_verdict verdict, const struct join_run *run)
{
	return (struct decision){ .verdict = verdict, .run = run };
}

/* Have the registers of @alike come up in call after call? Then they may in another caller's. */
static bool walk__is_commonplace(const struct walk *walk, const struct join_tally *alike)
{
	const struct join_site *site = walk->site;

	return alike->several_calls ||
	       join_site__of_call(site, walk->join, &site->runs[alike->run])->recurs;
}

/*
 * Registers that several calls have had, or that the caller only passed on, may be
 * another caller's too. At a site with several, have these kept to one all the same?
 */
static bool walk__is_told_apart(const struct walk *walk, const struct join_tally *alike)
{
	const struct join_site *site = walk->site;
	const struct join_tally *at = join_site__at(site, walk->join, walk->ip);
	u64 ra = site->runs[alike->run].return_address;
	const struct join_tally *caller = join_site__of_caller(site, walk->join, ra);

	/* A rival that has hardly been seen has had no chance to show that it has them. */
	if (site->nr_sightings - caller->count < SIGHTINGS_MIN)
		return false;
	if ((at->several_callers ? alike->count : at->count) < SIGHTINGS_MIN)
		return false;
	return !(join_site__unseen_rivals(walk->site, walk->join, walk->graph) & FITTING_RIVALS);
}

/* Do the sightings @alike, which have the frame's registers and one caller, settle it? */
static bool walk__is_settled_by(const struct walk *walk, const struct join_tally *alike)
{
	const struct join_site *site = walk->site;
	bool is_commonplace = walk__is_commonplace(walk, alike);
	bool is_of_one_call = !is_commonplace && !site->runs[alike->run].is_inherited;
	bool is_covered = walk__is_covered_by(walk, alike);

	if (site->shares_registers && alike->count < SIGHTINGS_MIN)
		return false;
	if (is_of_one_call && is_covered)
		return true;
	if (site->several_callers)
		return is_covered && walk__is_told_apart(walk, alike);

	/* One call that no sample shows to have ended is doubted only for a rival that fits. */
	if (!is_commonplace)
		return !walk__has_rival(walk, FITTING_RIVALS);

	/* A warm-up may have had these registers, and the real work, never seen here, too. */
	if (!is_covered)
		return walk__rivals(walk) == JOIN_RIVALS_NONE;
	return !walk__has_rival(walk, FITTING_RIVALS | JOIN_RIVALS_LOOKALIKE);
}

/* Do the samples on either side show the call @running, and so the sample too? */
static bool walk__is_within(const struct walk *walk, const struct join_run *running,
			    const struct neighbours *around, const struct join_tally *alike)
{
	const struct join_site *site = walk->site;

	/* With no other call of the site known, equal registers may just be the usual ones. */
	if (!running || !around->before || !around->after || site->nr_calls == 1)
		return false;
	return !alike || join_run__same_caller(&site->runs[alike->run], running);
}

/* At a site with several callers, the one that alone gets to the frame's address, or NULL. */
static const struct join_run *walk__caller_by_address(const struct walk *walk)
{
	const struct join_site *site = walk->site;
	const struct join_tally *at;

	if (!site->several_callers || site->has_forgotten || walk->is_foreign)
		return NULL;

	at = join_site__at(site, walk->join, walk->ip);
	if (!at || at->several_callers || !walk__is_covered_by(walk, at) ||
	    !walk__is_told_apart(walk, at))
		return NULL;
	return &site->runs[at->run];
}

/* Neither the registers nor the time settle it, so it depends on who else could have called. */
static struct decision walk__judge_by_rivals(struct walk *walk, const struct neighbours *around,
					     const struct join_tally *alike)
{
	enum join_rivals rivals = walk__rivals(walk);
	const struct join_run *run;

	if (walk->is_foreign && rivals != JOIN_RIVALS_NONE)
		return walk__refuse(walk);
	/* Late sightings are few, and start only after the first samples. */
	if (walk->site->is_seen_late && rivals != JOIN_RIVALS_NONE &&
	    (!around->on_both_sides || walk->site->nr_sightings < SIGHTINGS_MIN))
		return walk__refuse(walk);
	if (rivals == JOIN_RIVALS_NONE ||
	    (rivals == JOIN_RIVALS_REMOTE && !walk__is_far_from_sightings(walk)))
		return decide(JOIN_NO_RIVAL, around->nearest);

	run = walk__candidate(walk, around, alike);
	if (!run || !walk__may_trust(walk, rivals, around))
		return walk__refuse(walk);
	return decide(JOIN_ON_TRUST, run);
}

/* @alike are the sightings with the frame's own address and registers, or NULL. */
static struct decision walk__judge(struct walk *walk, const struct join_tally *alike)
{
	const struct join_run *running;
	struct neighbours around;
	struct decision decision = {};

	if (alike && walk__is_settled_by(walk, alike)) {
		decision = decide(JOIN_SAME_REGISTERS, &walk->site->runs[alike->run]);
		if (!alike->several_calls) {
			decision.caller_state = decision.run->caller_state;
			return decision;
		}
	}

	around = walk__neighbours(walk);
	running = walk__running_call(walk, &around);
	if (!decision.run && walk__is_within(walk, running, &around, alike)) {
		decision = decide(JOIN_SAME_CALL, running);
		walk->is_foreign = false;
	}
	if (!decision.run)
		decision = decide(JOIN_SAME_ADDRESS, walk__caller_by_address(walk));
	if (!decision.run)
		decision = walk__judge_by_rivals(walk, &around, alike);

	if (decision.run && walk__has_callers_registers(walk, decision.run))
		decision.caller_state = walk->state;
	if (!decision.run || decision.caller_state || walk->is_foreign)
		return decision;

	if (running && join_run__same_caller(running, decision.run))
		decision.caller_state = running->caller_state;
	if (alike && !alike->several_calls &&
	    join_run__same_caller(&walk->site->runs[alike->run], decision.run))
		decision.caller_state = walk->site->runs[alike->run].caller_state;
	return decision;
}

static struct decision walk__find_caller(struct walk *walk)
{
	struct join_site *site = walk->site;
	const struct join_tally *alike = NULL;

	if (!site->nr) {
		if (!site->has_forgotten &&
		    join_site__find_only_call(site, walk->join, walk->graph, &walk->only_call))
			return decide(JOIN_NO_RIVAL, &walk->only_call);
		return decide(JOIN_UNSEEN, /*run=*/NULL);
	}

	/* When room for tallies runs short, it goes to the sites that cannot do without. */
	if (callchain_join__has_many_tallies(walk->join) && walk__rivals(walk) == JOIN_RIVALS_NONE)
		return decide(JOIN_NO_RIVAL, site->runs);
	if (join_site__tally(site, walk->join))
		return walk__refuse(walk);

	/* A sighting that has been dropped may have had these registers and another caller. */
	if (walk->state && !(site->several_callers && site->has_forgotten)) {
		alike = join_site__with_registers(site, walk->join, walk->ip, walk->state);
		if (alike && alike->several_callers)
			return walk__refuse(walk);
		if (!alike && is_foreign_to(join_site__at(site, walk->join, walk->ip)))
			walk->is_foreign = true;
	}
	return walk__judge(walk, alike);
}

/* For a frame whose return address @ra is known from frame pointers, find the caller's site. */
static const struct join_run *walk__find_known(struct walk *walk, u64 ra)
{
	struct join_site *site = walk->site;
	u32 next = join_site__seek(site, walk->time);
	u32 start = next > KNOWN_RUNS_MAX ? next - KNOWN_RUNS_MAX : 0;

	for (u32 i = start; i < site->nr && i < next + KNOWN_RUNS_MAX; i++) {
		if (site->runs[i].return_address == ra)
			return &site->runs[i];
	}
	return NULL;
}

/* Go on to the caller that @run shows. Returns false if that is not further up the stack. */
static bool walk__step(struct walk *walk, const struct join_run *run, u32 caller_state)
{
	/* Only a frame that ends a stack is without a CFA. */
	if (run->caller->cfa && run->caller->cfa <= walk->site->cfa)
		return false;

	walk->site = run->caller;
	walk->site->last_seen = walk->join->clock;
	walk->ip = run->return_address;
	walk->state = caller_state;
	return true;
}

/* Start at the last frame of @stack. Returns false if that has no site. */
static bool walk__init(struct walk *walk, struct callchain_join *join,
		       const struct join_point *point, const struct join_graph *graph,
		       const struct unwind_stack *stack)
{
	const struct join_timeline *timeline;

	if (!point->site)
		return false;

	timeline = &point->site->thread->timeline;
	*walk = (struct walk){
		.join = join,
		.graph = graph,
		.look = join_timeline__lookout(timeline, point->moment),
		.time = timeline->moments[point->moment].time,
		.site = point->site,
		.ip = point->ip,
		.state = point->state,
	};

	for (unsigned int i = stack->nr - point->beyond; i < stack->nr; i++) {
		const struct join_run *run = walk__find_known(walk, stack->frames[i].ip);

		if (!run || !walk__step(walk, run, /*caller_state=*/0))
			return false;
	}
	return true;
}

void callchain_join__rehearse(struct callchain_join *join, const struct join_point *point,
			      const struct join_graph *graph, const struct unwind_stack *stack)
{
	struct walk walk;

	if (!walk__init(&walk, join, point, graph, stack))
		return;

	walk.is_rehearsal = true;
	for (unsigned int nr = stack->nr; nr < stack->max; nr++) {
		struct decision decision = walk__find_caller(&walk);

		if (!decision.run || !walk__step(&walk, decision.run, decision.caller_state))
			return;
	}
}

void callchain_join__complete(struct callchain_join *join, const struct join_point *point,
			      const struct join_graph *graph, struct unwind_stack *stack)
{
	struct decision decision;
	struct walk walk;

	if (!walk__init(&walk, join, point, graph, stack))
		return;

	for (;;) {
		if (!walk.site->nr && walk.site->stop != CALLCHAIN_STOP_DUMP_END) {
			stack->stop = walk.site->stop;
			return;
		}

		decision = walk__find_caller(&walk);
		join->verdicts[decision.verdict]++;
		if (!decision.run)
			break;

		if (!walk__step(&walk, decision.run, decision.caller_state) ||
		    !unwind_stack__push(stack, decision.run->return_address,
					CALLCHAIN_ORIGIN_JOINED,
					decision.run->caller_is_activation))
			return;
	}

	if (decision.verdict == JOIN_CONTESTED)
		stack->cut |= CALLCHAIN_CUT_CONTESTED;
	else if (decision.verdict == JOIN_UNPROVEN)
		stack->cut |= CALLCHAIN_CUT_UNPROVEN;
}

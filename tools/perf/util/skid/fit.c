// SPDX-License-Identifier: GPL-2.0
/* Work out what a program did between a precise event and its interrupt. */
#include "skid/fit.h"

#include <string.h>
#include <linux/kernel.h>

#include "branch.h"
#include "code/calls.h"
#include "skid/history.h"
#include "skid/regs.h"
#include "unwind-cfi/rule.h"

/* A function or a file with more calls than this to choose from is not searched. */
#define SITES_MAX	2048
#define CALLERS_MAX	256
/* The callers that are tried for a skid through two returns. */
#define MIDDLES_MAX	6
/* A call that this many samples have shown is beyond doubt. */
#define SEEN_OFTEN	4

/*
 * The rest are distances, in bytes of code (see code/flow.h). They were fitted to
 * the true stacks of "perf test -w pmusim", at skids of 4 to 16 instructions.
 */

/* A return address is put back only if any other way is longer by this much. */
#define MARGIN		96
/* Nor is one put back if the way is longer than this. */
#define RETURN_MAX	512
/* A call through a pointer may lead anywhere, so it counts as this much longer. */
#define UNPROVEN	128
/* With the registers of a return, any other way needs the stack to have changed since. */
#define OVERWRITTEN	256
/* With branch records, of two runs of the precise IP this near, either may be the event. */
#define REPEAT_MAX	32

u64 code__cfa(const struct code *code, u64 ip, const struct cfi_state *regs)
{
	const struct cfi_rule *rule = code__lookup(code, ip).rule;
	struct cfi_state state;
	u64 cfa = 0;

	if (!rule || rule->root)
		return 0;
	if (!rule->full)
		return cfi_state__has(regs, rule->cfa_reg) ?
		       regs->regs[rule->cfa_reg] + rule->cfa_offset : 0;

	state = *regs;
	cfi_rule__step(rule, &state, &cfa);
	return cfa;
}

/* One frame of a late stack, as the goal of a walk. */
struct goal {
	const struct unwind_frame *frame;
	const struct cfi_state *regs;
	u64 func;
};

/*
 * Goals with the same key are met at the same instructions. The lowest bit tells
 * a frame that is known by its size from one that is known by its address.
 */
static u64 goal__key(const struct goal *goal)
{
	const struct unwind_frame *frame = goal->frame;
	const struct cfi_state *regs = goal->regs;
	bool has_record;

	if (frame->ip)
		return frame->ip << 2 | frame->is_activation << 1;

	has_record = frame->cfa - regs->regs[regs->arch->fp] == 2U * regs->arch->word;
	return (frame->cfa - regs->regs[regs->arch->sp]) << 2 | has_record << 1 | 1;
}

static bool goal__is_near(const struct goal *goal, u64 ip)
{
	u64 at = goal->frame->ip;

	return !at || max(ip, at) - min(ip, at) <= CODE_HORIZON;
}

static bool is_at_frame(const struct code *code, u64 ip, enum code_op op, const void *arg)
{
	const struct goal *goal = arg;
	const struct unwind_frame *frame = goal->frame;

	if (!frame->ip)
		return code__cfa(code, ip, goal->regs) == frame->cfa;
	if (frame->is_activation)
		return ip == frame->ip;
	return op == CODE_CALL && ip + code__insn(code, ip).len == frame->ip;
}

static struct goal skid_late__goal(const struct skid_late *late, const struct code *code,
				   unsigned int i)
{
	const struct unwind_frame *frame = &late->frames[i];

	return (struct goal){
		.frame = frame,
		.regs = late->regs,
		.func = frame->ip ? code__lookup(code, unwind_frame__lookup_ip(frame)).func :
				    frame->func,
	};
}

static struct code_path walk_to(const struct code *code, u64 from, const struct goal *goal)
{
	return code__walk_cached(code, from, is_at_frame, goal, goal__key(goal));
}

/* Where a walk loses track, the goal may yet be: in its own function, or in any. */
static unsigned int distance_to(const struct code *code, u64 from, const struct goal *goal)
{
	struct code_path path = walk_to(code, from, goal);

	if (!goal->frame->ip) {
		u64 frame_size = goal->frame->cfa - goal->regs->regs[code->arch->sp];

		/* With only a return address on the stack, a tail call may have led there. */
		if (frame_size == code->arch->word)
			return min(path.distance, path.leaves + CODE_DETOUR);
		return path.distance;
	}
	if (path.distance != CODE_NEVER)
		return path.distance;
	if (code__lookup(code, from).func == goal->func)
		return path.lost + CODE_DETOUR;
	return CODE_NEVER;
}

static unsigned int distance_to_return(const struct code *code, u64 from)
{
	struct code_path path = code__walk_to_return(code, from);

	return min(path.distance, path.lost + 2 * CODE_DETOUR);
}

unsigned int skid_late__depth(const struct skid_late *late, const struct code *code, unsigned int i)
{
	struct goal goal = skid_late__goal(late, code, i);

	if (goal.func)
		return min(distance_to(code, goal.func, &goal), CODE_HORIZON);
	if (goal.frame->ip)
		return CODE_DETOUR;
	/* All that is known is the size of the frame, and most are small. */
	return min_t(u64, CODE_DETOUR + (goal.frame->cfa - late->regs->regs[code->arch->sp]) / 4,
		     CODE_HORIZON / 2);
}

/**
 * struct search - The ways from a precise IP to a late stack.
 * @code: The code.
 * @history: What earlier samples have shown.
 * @late: The stack.
 * @ip: The IP.
 * @func: Its function.
 * @to_return: The distance to that function's return.
 * @nr_middles: The length of @middles; negative until they are needed.
 * @middles: The calls of @func after which the caller returns soonest.
 * @best: The shortest way so far.
 * @second: The length of the shortest that gives other callers.
 */
struct search {
	const struct code *code;
	const struct skid_history *history;
	const struct skid_late *late;
	u64 ip, func;
	unsigned int to_return;
	int nr_middles;
	struct middle {
		u64 ra, func;
		unsigned int to_return, doubt;
	} middles[MIDDLES_MAX];
	struct skid_fit *best;
	unsigned int second;
};

/* Would a way of this length be the best, or the first to cast doubt on that? */
static bool search__wants(const struct search *search, unsigned int distance)
{
	unsigned int best = search->best->distance;

	return distance < 4 * CODE_HORIZON &&
	       (distance < best || (distance < best + MARGIN && search->second >= best + MARGIN));
}

static bool search__wants_return(const struct search *search, unsigned int distance)
{
	return distance < RETURN_MAX + MARGIN && search__wants(search, distance);
}

static void search__offer(struct search *search, unsigned int distance, unsigned int frame,
			  const u64 *ras, unsigned int nr_ras)
{
	struct skid_fit *best = search->best;

	if (distance >= CODE_NEVER)
		return;
	if (best->drop == frame + 1 && best->nr_ras == nr_ras &&
	    !memcmp(best->ras, ras, nr_ras * sizeof(*ras))) {
		best->distance = min(best->distance, distance);
		return;
	}
	search->second = min(search->second, max(distance, best->distance));
	if (distance >= best->distance)
		return;

	best->distance = distance;
	best->drop = frame + 1;
	best->nr_ras = nr_ras;
	memcpy(best->ras, ras, nr_ras * sizeof(*ras));
}

static unsigned int search__times_seen(const struct search *search, u64 ra, u64 func)
{
	return skid_history__times_seen(search->history, search->code, ra, func);
}

/* May the late frame @i be a call of @func, going by its caller? */
static enum code_link search__link(const struct search *search, unsigned int i, u64 func)
{
	const struct unwind_frame *caller = &search->late->frames[i + 1];

	if (i + 1 >= search->late->nr || caller->is_activation)
		return CODE_LINK_MAYBE;
	return code__link(search->code, caller->ip, func);
}

/* The IP ran in the call that is the late frame @i, which is @above from the interrupt. */
static void search__same_call(struct search *search, const struct goal *goal, unsigned int i,
			      unsigned int above)
{
	enum code_link link = search__link(search, i, search->func);
	unsigned int distance = distance_to(search->code, search->ip, goal);

	if (goal->frame->ip && distance >= CODE_NEVER && link != CODE_LINK_NO) {
		/* A tail call through a pointer, as from the PLT. */
		distance = walk_to(search->code, search->ip, goal).leaves +
			   skid_late__depth(search->late, search->code, i);
	} else if (!goal->frame->ip && link != CODE_LINK_YES) {
		if (link == CODE_LINK_NO)
			distance += CODE_NEVER;
		else if (search__times_seen(search, goal->frame[1].ip, search->func))
			distance += CODE_DETOUR;
		else
			distance += MARGIN + UNPROVEN;
	}
	search__offer(search, distance + above, i, &search->ip, 0);
}

static bool is_call_of(const struct code *code, u64 ip, enum code_op op, const void *func)
{
	return op == CODE_CALL &&
	       code__link(code, ip + code__insn(code, ip).len, *(const u64 *)func) != CODE_LINK_NO;
}

static bool has_frame_record(const struct code *code, u64 ip)
{
	const struct cfi_rule *rule = code__lookup(code, ip).rule;

	return rule && rule->frame_record;
}

/* A chain of frame pointers lacks the caller of a function that has no frame record. */
static bool skips_a_caller(const struct code *code, const struct skid_late *late)
{
	return late->frames->as_recorded && !has_frame_record(code, late->frames->ip);
}

/* The IP's function is the caller that the chain lacks. */
static void search__skipped(struct search *search, const struct goal *goal)
{
	if (search__link(search, 0, search->func) == CODE_LINK_NO)
		return;

	search__offer(search,
		      code__walk(search->code, search->ip, is_call_of, &goal->func).distance +
		      skid_late__depth(search->late, search->code, 0), 0, &search->ip, 0);
}

/*
 * What to add to a way on which the call before @ra led to @func. Most calls in
 * a program seldom run, and earlier samples tell which ones do.
 */
static unsigned int link_doubt(const struct search *search, u64 ra, u64 func, enum code_link link)
{
	unsigned int seen = search__times_seen(search, ra, func);

	if (seen >= SEEN_OFTEN)
		return 0;
	if (seen)
		return MARGIN / 2;
	return link == CODE_LINK_YES ? MARGIN : MARGIN + UNPROVEN;
}

/* Likewise, if the late frame @i, whose function is not known, is a call of @func. */
static unsigned int search__caller_doubt(const struct search *search, unsigned int i, u64 func)
{
	enum code_link link = search__link(search, i, func);

	if (link == CODE_LINK_NO)
		return CODE_NEVER;
	return link_doubt(search, search->late->frames[i + 1].ip, func, CODE_LINK_YES);
}

static void search__find_middles(struct search *search)
{
	const struct code *code = search->code;
	struct middle *middles = search->middles;
	u64 ras[CALLERS_MAX];
	unsigned int nr = code__calls_to(code, search->func, ras, CALLERS_MAX);

	search->nr_middles = 0;
	for (unsigned int j = 0; nr <= CALLERS_MAX && j < nr; j++) {
		struct middle middle = {
			.ra = ras[j],
			.func = code__lookup(code, ras[j] - 1).func,
			.to_return = distance_to_return(code, ras[j]),
			.doubt = link_doubt(search, ras[j], search->func, CODE_LINK_YES),
		};
		int pos = search->nr_middles;

		/* Keep them sorted. */
		for (; pos && middles[pos - 1].to_return + middles[pos - 1].doubt >
			      middle.to_return + middle.doubt; pos--) {
			if (pos < MIDDLES_MAX)
				middles[pos] = middles[pos - 1];
		}
		if (pos < MIDDLES_MAX)
			middles[pos] = middle;
		if (search->nr_middles < MIDDLES_MAX)
			search->nr_middles++;
	}
}

/* The distance from the return to @ra to the late frame @i. */
static unsigned int search__after_return(const struct search *search, u64 ra,
					 const struct goal *goal, unsigned int i)
{
	unsigned int distance = distance_to(search->code, ra, goal);

	if (search->late->just_returned && !i &&
	    (distance ||
	     skid_regs__rule_out(search->history, search->code, ra, search->late->regs)))
		distance += OVERWRITTEN;
	return distance;
}

/* The IP's function returned to another, and that to @outer in the late frame @i. */
static void search__two_returns(struct search *search, u64 outer, const struct goal *goal,
				unsigned int i, unsigned int rest)
{
	if (search->nr_middles < 0)
		search__find_middles(search);

	for (int j = 0; j < search->nr_middles; j++) {
		const struct middle *middle = &search->middles[j];
		unsigned int distance = rest + middle->to_return;
		enum code_link link;

		if (!search__wants_return(search, distance + middle->doubt))
			return;

		link = code__link(search->code, outer, middle->func);
		if (link == CODE_LINK_NO)
			continue;

		distance += max(middle->doubt, link_doubt(search, outer, middle->func, link));
		if (!search__wants_return(search, distance))
			continue;

		/* Any function may be behind a pointer: enough to raise a doubt, but no more. */
		distance += search__after_return(search, outer, goal, i);
		if (link == CODE_LINK_YES)
			search__offer(search, distance, i, (u64[]){ middle->ra, outer }, 2);
		else
			search->second = min(search->second, distance);
	}
}

/* The IP's function returned, to the call that is the late frame @i. */
static void search__returned(struct search *search, const struct goal *goal, unsigned int i,
			     unsigned int above)
{
	const struct code *code = search->code;
	unsigned int nr, rest = search->to_return + above;
	u64 ras[SITES_MAX];

	if (goal->func)
		nr = code__calls_in(code, goal->func, !goal->frame->ip, ras, SITES_MAX);
	else if (!goal->frame->ip)
		nr = code__calls_to(code, search->func, ras, CALLERS_MAX);
	else
		return;

	/* Any function that is not listed may have called through a pointer. */
	if (!goal->func)
		search->second = min(search->second, rest + MARGIN + UNPROVEN);
	if (nr > (goal->func ? SITES_MAX : CALLERS_MAX))
		return;

	for (unsigned int j = 0; j < nr; j++) {
		enum code_link link = code__link(code, ras[j], search->func);
		unsigned int distance = rest;

		if (link == CODE_LINK_NO || (link != CODE_LINK_YES && !goal__is_near(goal, ras[j])))
			continue;

		distance += link_doubt(search, ras[j], search->func, link);
		if (!goal->func)
			distance += search__caller_doubt(search, i,
							 code__lookup(code, ras[j] - 1).func);
		if (search__wants_return(search, distance)) {
			distance += search__after_return(search, ras[j], goal, i);
			search__offer(search, distance, i, &ras[j], 1);
		}
	}

	if (search->late->just_returned)
		rest += OVERWRITTEN;
	for (unsigned int j = 0; goal->func && j < nr && search__wants_return(search, rest); j++) {
		if (goal__is_near(goal, ras[j]))
			search__two_returns(search, ras[j], goal, i, rest);
	}
}

/* Did the function that @fit ends in give up its frame record before the interrupt? */
static bool loses_a_caller(const struct code *code, u64 ip, const struct skid_late *late,
			   const struct skid_fit *fit)
{
	u64 last = fit->nr_ras ? fit->ras[fit->nr_ras - 1] - 1 : ip;

	return fit->drop == 1 && late->nr > 1 && skips_a_caller(code, late) &&
	       has_frame_record(code, last) &&
	       code__link(code, late->frames[1].ip, code__lookup(code, last).func) == CODE_LINK_NO;
}

void skid_fit__by_code(struct skid_fit *fit, const struct code *code,
		       const struct skid_history *history, u64 ip, const struct skid_late *late)
{
	struct search search = {
		.code = code,
		.history = history,
		.late = late,
		.ip = ip,
		.func = code__lookup(code, ip).func,
		.nr_middles = -1,
		.best = fit,
		.second = CODE_NEVER,
	};
	unsigned int nr = min(late->nr, SKID_CALLS_MAX + 1U), above = 0;

	*fit = (struct skid_fit){ .distance = CODE_NEVER };
	if (code__insn(code, ip).op == CODE_UNREADABLE)
		return;

	for (unsigned int i = 0; i < nr && search__wants(&search, above); i++) {
		struct goal goal = skid_late__goal(late, code, i);

		/* A chain of frame pointers may hold any number, and a signal may stop at 0. */
		if (!goal.frame->ip && (i || !late->regs))
			break;
		if (!late->just_returned)
			search__same_call(&search, &goal, i, above);
		if (!i && goal.func != search.func && skips_a_caller(code, late))
			search__skipped(&search, &goal);
		/* Most samples end here, so do not look for a way that is hardly shorter. */
		if (!i && fit->distance < MARGIN)
			break;
		if (!i)
			search.to_return = distance_to_return(code, ip);
		if (search__wants_return(&search, search.to_return + above))
			search__returned(&search, &goal, i, above);
		above += skid_late__depth(late, code, i);
		if (!i && late->just_returned)
			above += OVERWRITTEN;
	}

	fit->found = fit->distance < CODE_NEVER &&
		     (!fit->nr_ras || (fit->distance <= RETURN_MAX &&
				       search.second >= fit->distance + MARGIN)) &&
		     !loses_a_caller(code, ip, late, fit);
}

/* Without a taken branch, could the program have run from @from to @to? */
static bool is_straight(const struct code *code, u64 from, u64 to)
{
	return from <= to && code__lookup(code, from).func == code__lookup(code, to).func;
}

static bool skid_fit__equal(const struct skid_fit *a, const struct skid_fit *b)
{
	return a->drop == b->drop && a->nr_ras == b->nr_ras &&
	       !memcmp(a->ras, b->ras, a->nr_ras * sizeof(*a->ras));
}

/* Undo one branch in @fit, whose return addresses are outermost first for now. */
static bool skid_fit__undo(struct skid_fit *fit, const struct code *code,
			   const struct skid_late *late, const struct branch_entry *branch)
{
	struct code_insn insn = code__insn(code, branch->from);
	u64 ra = branch->from + insn.len;

	if (insn.op == CODE_RET && fit->nr_ras < SKID_FRAMES_MAX) {
		fit->ras[fit->nr_ras++] = branch->to;
		return true;
	}
	if (insn.op != CODE_CALL)
		return insn.op == CODE_JUMP || insn.op == CODE_COND;

	if (fit->nr_ras)
		return fit->ras[--fit->nr_ras] == ra;
	if (fit->drop < late->nr && late->frames[fit->drop].ip == ra) {
		fit->drop++;
		return true;
	}
	return fit->drop == late->nr || (fit->drop == 1 && skips_a_caller(code, late));
}

bool skid_fit__by_branches(struct skid_fit *fit, const struct code *code, u64 ip,
			   const struct skid_late *late, const struct branch_entry *branches,
			   u64 nr)
{
	struct skid_fit now = { .found = true, .drop = 1 };
	u64 end = late->frames[0].ip;
	bool seen = false;

	for (u64 i = 0; i < nr && is_straight(code, branches[i].to, end); i++) {
		if (branches[i].to <= ip && ip <= end) {
			if (!seen)
				*fit = now;
			else if (now.distance + (end - ip) <= REPEAT_MAX &&
				 !skid_fit__equal(fit, &now))
				fit->found = false;
			seen = true;
		}

		now.distance += end - branches[i].to + 1;
		end = branches[i].from;
		if ((seen && now.distance > REPEAT_MAX) ||
		    !skid_fit__undo(&now, code, late, &branches[i]))
			break;
	}

	for (unsigned int i = 0; seen && i < fit->nr_ras / 2; i++) {
		u64 outer = fit->ras[i];

		fit->ras[i] = fit->ras[fit->nr_ras - 1 - i];
		fit->ras[fit->nr_ras - 1 - i] = outer;
	}
	return seen;
}

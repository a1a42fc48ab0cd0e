// SPDX-License-Identifier: GPL-2.0
/* Step through a stack dump by cached rules, and by frame pointers where there are none. */
#include "unwind-cfi/stepper.h"

#include <errno.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/perf_event.h>

#include "code/flow.h"
#include "code/root.h"
#include "sample.h"
#include "thread.h"
#include "unwind-cfi/arch-arm64.h"
#include "unwind-cfi/chain.h"
#include "unwind-cfi/check.h"
#include "unwind-cfi/frame-pointer.h"
#include "unwind-cfi/rule.h"
#include "unwind-cfi/stride.h"
#include "unwind-stop.h"

/* In bytes: a CFA further up than this has left the stack. */
#define STACK_SPAN_MAX	(256 * 1024 * 1024)
/* Likewise: a frame that is smaller than this is taken for one, whatever its code does. */
#define SMALL_FRAME_MAX	(16 * 1024)
/* A wrong rule may find a stale return address. The stack then fails within so many steps. */
#define SUSPECTS_MAX	3

bool cfi_state__init(struct cfi_state *state, struct thread *thread, struct perf_sample *sample)
{
	const struct unwind_arch *arch = unwind_arch__find(unwind__e_machine(thread, sample));
	const struct regs_dump *regs = sample->user_regs;
	u64 vals[PERF_SAMPLE_REGS_CACHE_SIZE];

	if (!arch || !regs || !regs->regs)
		return false;

	/* perf_reg_value() would count the bits of the mask anew for each register. */
	for (u64 todo = regs->mask, i = 0; todo; todo &= todo - 1)
		vals[__builtin_ctzll(todo)] = regs->regs[i++];

	*state = (struct cfi_state){ .arch = arch };
	for (unsigned int reg = 0; reg < arch->nr_regs; reg++) {
		unsigned int id = arch->perf_regs[reg];
		const u64 *val = regs->cache_mask >> id & 1 ? &regs->cache_regs[id] : &vals[id];

		if ((regs->mask | regs->cache_mask) >> id & 1)
			cfi_state__set(state, reg, arch->word == 4 ? (u32)*val : *val);
	}
	if (arch == &unwind_arch__arm64 && regs->mask >> ARM64_VG & 1)
		state->vg = vals[ARM64_VG];

	state->dump = (struct unwind_dump){
		.start = state->regs[arch->sp],
		.size = sample->user_stack.size,
		.data = (const void *)sample->user_stack.data,
	};
	return cfi_state__has(state, arch->sp) && cfi_state__has(state, arch->pc);
}

/* After a step by frame pointer on arm64, only the frame's own record shows where SP was. */
static bool cfi_state__recover_sp(struct cfi_state *state, const struct cfi_rule *rule)
{
	const struct unwind_arch *arch = state->arch;

	if (rule->cfa_reg != arch->sp || rule->root)
		return true;
	if (!rule->frame_record || !cfi_rule__slot(rule, arch->fp))
		return false;

	state->regs[arch->sp] = state->regs[arch->fp] - cfi_rule__slot(rule, arch->fp)->offset -
				rule->cfa_offset;
	return true;
}

/* Outcomes of a step, besides the reasons to stop. */
#define STEPPED		CALLCHAIN_STOP_MAX
#define FOUND_ZERO	(CALLCHAIN_STOP_MAX + 1)

/**
 * struct walk - The way from a sample's leaf to its root.
 * @code: The process.
 * @state: The state of the last frame.
 * @frame: What is known of that frame's address.
 * @origin: The origin of that frame.
 * @interrupted: It made no call: it was sampled, or a signal stopped it.
 * @by_fp: It was found without a rule.
 * @fp: Its frame pointer, if that may lead on; else 0.
 * @address_mask: What has been found to strip the signature off a return address.
 * @failed_at: In a second walk, the number of frames with which the first one failed.
 *	There, and just before, the code is asked as well as the tables. Else 0.
 */
struct walk {
	struct code code;
	struct cfi_state *state;
	struct cfi_frame frame;
	enum callchain_origin origin;
	bool interrupted, by_fp;
	unsigned int failed_at;
	u64 fp, address_mask;
};

/*
 * Move on to the return address in the state, if it is possible. A recording does
 * not say how wide addresses are, but only the right width leaves one that is in code.
 */
static inline bool walk__return(struct walk *walk, u64 callee, bool trusted)
{
	const struct unwind_arch *arch = walk->code.arch;
	u64 *ra = &walk->state->regs[arch->pc], mask = walk->address_mask;
	struct cfi_frame caller = code__check_caller(&walk->code, *ra & mask, callee);

	for (const u8 *bits = arch->address_bits;
	     caller.at.stop == CALLCHAIN_STOP_BAD_FRAME && bits && *bits; bits++) {
		if ((*ra & mask) >> *bits) {
			mask = BIT_ULL(*bits) - 1;
			caller = code__check_caller(&walk->code, *ra & mask, callee);
		}
	}
	if (caller.at.stop == CALLCHAIN_STOP_BAD_FRAME || !(caller.possible || trusted))
		return false;

	*ra &= mask;
	walk->address_mask = mask;
	walk->frame = caller;
	walk->interrupted = false;
	return true;
}

/* Is a CFA that follows some other register than SP on another stack than @sp? */
static bool is_elsewhere(const struct walk *walk, const struct unwind_frame *frame, u64 sp)
{
	return frame->cfa - sp > STACK_SPAN_MAX ||
	       (frame->cfa - sp > SMALL_FRAME_MAX && frame->func &&
		code__has_left_stack(&walk->code, frame->func, frame->ip));
}

static inline int walk__step_by_rule(struct walk *walk, struct unwind_frame *frame,
				     const struct cfi_lookup *at)
{
	const struct unwind_arch *arch = walk->code.arch;
	const struct cfi_rule *rule = at->rule;
	struct cfi_state *state = walk->state;
	enum callchain_origin origin = at->origin;
	u64 sp = state->regs[arch->sp];
	int err;

	if (walk->by_fp && arch->link_register && !cfi_state__recover_sp(state, rule))
		return CALLCHAIN_STOP_NO_UNWIND_INFO;

	/* The code has only confirmed what a step by frame pointer measures. */
	if (origin == CALLCHAIN_ORIGIN_CODE && rule->frame_record && rule->cfa_reg == arch->fp)
		origin = CALLCHAIN_ORIGIN_FP;

	frame->cfa = 0;
	frame->is_activation |= rule->signal;
	err = cfi_rule__step(rule, state, &frame->cfa);

	if (err && frame->cfa && !cfi_rule__follows_sp(rule, arch) && is_elsewhere(walk, frame, sp))
		return CALLCHAIN_STOP_OTHER_STACK;

	/* Only a frame that was not left by a call can be empty. */
	if (!rule->signal && frame->cfa &&
	    (frame->cfa - sp > STACK_SPAN_MAX || (frame->cfa == sp && !frame->is_activation)))
		return CALLCHAIN_STOP_BAD_FRAME;
	if (err)
		return err == -ERANGE ? CALLCHAIN_STOP_DUMP_END : CALLCHAIN_STOP_BAD_FRAME;

	if (rule->signal || rule->interrupts) {
		struct cfi_frame stopped = code__check_leaf(&walk->code, state->regs[arch->pc]);

		if (!stopped.possible)
			return CALLCHAIN_STOP_BAD_FRAME;
		walk->frame = stopped;
		walk->interrupted = true;
	} else if (!state->regs[arch->pc]) {
		return FOUND_ZERO;
	} else if (!walk__return(walk, frame->func, at->exact)) {
		return CALLCHAIN_STOP_BAD_FRAME;
	}
	walk->origin = origin;
	walk->by_fp = false;
	return STEPPED;
}

static int walk__step_by_fp(struct walk *walk, struct unwind_frame *frame)
{
	bool by_record;
	int err = unwind_fp__step(&walk->code, walk->state, frame, &by_record);

	if (err == -ERANGE)
		return CALLCHAIN_STOP_DUMP_END;
	if (err == -EINVAL)
		walk->fp = 0;
	if (err || !walk__return(walk, frame->func, /*trusted=*/false))
		return CALLCHAIN_STOP_NO_UNWIND_INFO;

	walk->origin = by_record ? CALLCHAIN_ORIGIN_FP : CALLCHAIN_ORIGIN_CODE;
	walk->by_fp = true;
	return STEPPED;
}

/*
 * A zero return address is the older way to mark a root, and also what a wrong rule
 * is likeliest to find. Is there more to show that the function was never called?
 */
static bool zero_is_root(const struct walk *walk, const struct cfi_lookup *at)
{
	const struct cfi_state *state = walk->state;
	unsigned int fp = state->arch->fp;

	if (at->rule->frame_record && cfi_state__has(state, fp) && !state->regs[fp])
		return true;
	return at->func && code__check_zero(&walk->code, at->func);
}

/* The rule has given @outcome. Try what else there is, from the state @before it. */
static int walk__retry(struct walk *walk, struct unwind_frame *frame,
		       const struct cfi_state *before, int outcome)
{
	struct cfi_lookup at = walk->frame.at;
	u64 cfa = frame->cfa;
	int second;

	if (outcome == FOUND_ZERO && zero_is_root(walk, &at))
		return CALLCHAIN_STOP_ROOT;

	frame->cfa = 0;
	if (!walk->failed_at || at.exact || at.rule->signal)
		return CALLCHAIN_STOP_BAD_FRAME;

	*walk->state = *before;
	if (at.origin == CALLCHAIN_ORIGIN_CODE)
		return walk__step_by_fp(walk, frame);

	/*
	 * OpenSSL keeps a CFA in a scratch register across calls to its own helpers. The rule
	 * itself says that those leave it alone, so it still has the value that was sampled.
	 */
	if (!at.rule->full && at.rule->cfa_reg < before->arch->nr_regs &&
	    !((before->valid | before->arch->callee_saved) >> at.rule->cfa_reg & 1)) {
		walk->state->valid |= BIT_ULL(at.rule->cfa_reg);
		if (walk__step_by_rule(walk, frame, &at) == STEPPED)
			return STEPPED;

		*walk->state = *before;
		frame->cfa = 0;
	}

	at = maps__cfi_second_opinion(walk->code.maps, walk->code.arch,
				      unwind_frame__lookup_ip(frame));
	if (!at.rule)
		return CALLCHAIN_STOP_BAD_FRAME;

	second = walk__step_by_rule(walk, frame, &at);
	/* The code bears the table out. After a step without a rule, SP is in doubt. */
	if (second == FOUND_ZERO && outcome == FOUND_ZERO && frame->cfa == cfa && !walk->by_fp)
		return CALLCHAIN_STOP_ROOT;
	if (second == STEPPED || second == CALLCHAIN_STOP_DUMP_END)
		return second;

	frame->cfa = 0;
	return CALLCHAIN_STOP_BAD_FRAME;
}

static u64 cfa_by(const struct cfi_rule *rule, struct cfi_state state)
{
	u64 cfa = 0;

	cfi_rule__step(rule, &state, &cfa);
	return cfa;
}

/* Does the code put @frame's CFA elsewhere than its table does? If so, @second is its rule. */
static bool walk__is_disputed(const struct walk *walk, const struct unwind_frame *frame,
			      struct cfi_lookup *second)
{
	const struct cfi_lookup *at = &walk->frame.at;
	u64 by_table, by_code;

	if (!cfi_lookup__has_table(at) || at->exact || at->rule->full || at->rule->signal ||
	    at->stop == CALLCHAIN_STOP_ROOT || walk->by_fp)
		return false;

	*second = maps__cfi_second_opinion(walk->code.maps, walk->code.arch,
					   unwind_frame__lookup_ip(frame));
	by_table = cfa_by(at->rule, *walk->state);
	by_code = second->rule ? cfa_by(second->rule, *walk->state) : 0;
	return by_table && by_code && by_table != by_code;
}

/*
 * /proc gives a waiting thread's stack pointer, but not its frame pointer. Unless the
 * function has called alloca(), its code tells how far apart the two are.
 */
static int walk__step_without_fp(struct walk *walk, struct unwind_frame *frame)
{
	const struct unwind_arch *arch = walk->code.arch;
	struct cfi_lookup at = walk->frame.at;
	const struct cfi_rule *by_code;

	by_code = maps__cfi_second_opinion(walk->code.maps, arch,
					   unwind_frame__lookup_ip(frame)).rule;
	if (!by_code || !by_code->height)
		return CALLCHAIN_STOP_BAD_FRAME;

	cfi_state__set(walk->state, arch->fp,
		       walk->state->regs[arch->sp] + by_code->height - at.rule->cfa_offset);
	at.exact = false;
	if (walk__step_by_rule(walk, frame, &at) != STEPPED) {
		frame->cfa = 0;
		return CALLCHAIN_STOP_BAD_FRAME;
	}
	walk->origin = CALLCHAIN_ORIGIN_CODE;
	return STEPPED;
}

/* Make the state that of @frame's caller. Returns STEPPED, or why there is no caller. */
static inline int walk__step(struct walk *walk, struct unwind_frame *frame)
{
	const struct cfi_lookup *at = &walk->frame.at;
	struct cfi_state *state = walk->state, before;
	const struct unwind_arch *arch = state->arch;
	int outcome;

	frame->func = at->func;
	walk->fp = cfi_state__has(state, arch->fp) ? state->regs[arch->fp] : 0;

	if (at->stop == CALLCHAIN_STOP_ROOT)
		return at->stop;
	if (!at->rule)
		return at->stop == CALLCHAIN_STOP_NO_UNWIND_INFO ? walk__step_by_fp(walk, frame) :
								   (int)at->stop;
	if (at->rule->switches)
		return CALLCHAIN_STOP_OTHER_STACK;
	/* A system call's result is in register 0 everywhere. */
	if (at->rule->clones && cfi_state__has(state, 0) && !state->regs[0])
		return CALLCHAIN_STOP_ROOT;
	if (!cfi_state__has(state, arch->fp) && !at->rule->full && at->rule->cfa_reg == arch->fp)
		return walk__step_without_fp(walk, frame);

	if (walk->failed_at)
		before = *state;
	outcome = walk__step_by_rule(walk, frame, at);
	if (outcome == FOUND_ZERO || outcome == CALLCHAIN_STOP_BAD_FRAME)
		return walk__retry(walk, frame, &before, outcome);
	return outcome;
}

/* The same for a frame that the first walk has left by its table, shortly before it failed. */
static int walk__step_suspect(struct walk *walk, struct unwind_frame *frame)
{
	struct cfi_lookup second;
	int outcome;

	if (!walk__is_disputed(walk, frame, &second))
		return walk__step(walk, frame);

	frame->func = walk->frame.at.func;
	outcome = walk__step_by_rule(walk, frame, &second);
	if (outcome == STEPPED)
		return outcome;

	frame->cfa = 0;
	return CALLCHAIN_STOP_BAD_FRAME;
}

static void walk__run(struct walk *walk, struct unwind_stack *stack)
{
	struct unwind_frame *frame = unwind_stack__last(stack);
	const struct unwind_arch *arch = walk->code.arch;
	const struct cfi_state *state = walk->state;

	walk->address_mask = arch->address_mask;
	walk->by_fp = false;
	walk->frame = frame->is_activation ? code__check_leaf(&walk->code, frame->ip) :
					     code__check_caller(&walk->code, frame->ip, 0);
	for (;;) {
		bool signal;
		int outcome;
		u64 sp;

		if (walk->frame.is_plain && !walk->failed_at &&
		    cfi__stride(stack, &walk->code, walk->state, &walk->frame)) {
			frame = unwind_stack__last(stack);
			walk->by_fp = false;
		}

		signal = walk->frame.at.rule && walk->frame.at.rule->signal;
		sp = state->regs[arch->sp];
		unwind_dump__prefetch(&state->dump, sp);
		if (stack->nr < walk->failed_at && walk->failed_at - stack->nr <= SUSPECTS_MAX)
			outcome = walk__step_suspect(walk, frame);
		else
			outcome = walk__step(walk, frame);
		if (outcome != STEPPED) {
			stack->stop = outcome;
			return;
		}
		frame->state = cfi_regs__hash(state->regs, state->valid & arch->callee_saved);

		frame = unwind_stack__push(stack, state->regs[arch->pc], walk->origin,
					   walk->interrupted || walk->frame.planted);
		if (!frame)
			return;

		if (signal && unwind__is_other_stack(sp + 1, state->regs[arch->sp])) {
			frame->func = walk->frame.at.func;
			walk->fp = cfi_state__has(state, arch->fp) ? state->regs[arch->fp] : 0;
			stack->stop = CALLCHAIN_STOP_OTHER_STACK;
			return;
		}
	}
}

void cfi__unwind(struct unwind_stack *stack, struct maps *maps, struct cfi_state *state)
{
	struct walk walk = { .code = { maps, state->arch }, .state = state };

	walk__run(&walk, stack);
}

/* Part of the way through execve(), the registers are the old program's, but its stack is gone. */
static bool has_lost_stack(const struct cfi_state *top, const struct perf_sample *sample)
{
	return !top->dump.size && sample->cpumode == PERF_RECORD_MISC_KERNEL &&
	       top->arch->may_be_in_exec(top);
}

static bool get_stack(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample, bool use_chain)
{
	struct cfi_state top, state;
	struct walk walk = { .state = &state };
	unsigned int leaf = stack->nr;

	if (!cfi_state__init(&top, thread, sample))
		return false;

	walk.code = (struct code){ thread__maps(thread), top.arch };
	/* To be ready for a retry costs time at each frame, and few stacks need one. */
	for (;;) {
		if (!unwind_stack__push(stack, top.regs[top.arch->pc], CALLCHAIN_ORIGIN_IP, true))
			return true;

		state = top;
		walk__run(&walk, stack);
		if (stack->stop != CALLCHAIN_STOP_BAD_FRAME || walk.failed_at)
			break;

		walk.failed_at = stack->nr;
		stack->nr = leaf;
	}

	if (has_lost_stack(&top, sample)) {
		/* The IP may mean nothing any more, or something else, in the new program. */
		if (!code__follows_syscall(&walk.code, top.regs[top.arch->pc]))
			stack->nr = leaf;
		stack->stop = CALLCHAIN_STOP_OTHER_STACK;
		return true;
	}

	if (use_chain && sample->callchain && walk.fp)
		unwind_chain__continue(stack, thread, &top, walk.fp, sample);
	return true;
}

int cfi__get_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample)
{
	return get_stack(stack, thread, sample, /*use_chain=*/true);
}

void cfi__check_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample)
{
	const struct code code = {
		thread__maps(thread), unwind_arch__find(unwind__e_machine(thread, sample)),
	};
	struct unwind_frame *frames = stack->frames + stack->user;
	unsigned int nr = stack->nr - stack->user, same = 0;
	struct unwind_stack own;

	unwind_stack__init(&own, nr + 1);
	if (!nr || !get_stack(&own, thread, sample, /*use_chain=*/false))
		goto out;

	if (!own.nr) {
		stack->nr = stack->user;
		stack->stop = own.stop;
		goto out;
	}

	for (; same < nr && same < own.nr && own.frames[same].ip == frames[same].ip; same++) {
		frames[same].cfa = own.frames[same].cfa;
		frames[same].func = own.frames[same].func;
		frames[same].state = own.frames[same].state;
	}

	if (same == own.nr && (same == nr || own.stop == CALLCHAIN_STOP_ROOT ||
			       own.stop == CALLCHAIN_STOP_BAD_FRAME)) {
		/* The stepper has looked for the next frame, and knows why there is none. */
		frames[same - 1].is_activation |= own.frames[same - 1].is_activation;
		stack->nr = stack->user + same;
		stack->stop = own.stop;
	} else if (same && same < own.nr && own.frames[same].origin == CALLCHAIN_ORIGIN_CODE &&
		   code__lookup(&code, unwind_frame__lookup_ip(&frames[same - 1])).origin !=
		   CALLCHAIN_ORIGIN_CODE && frames[same - 1].func) {
		/* It has found the table's rule to be wrong, which the other has believed. */
		stack->nr = stack->user + same;
		stack->stop = CALLCHAIN_STOP_BAD_FRAME;
	} else if (stack->stop == CALLCHAIN_STOP_ROOT) {
		const struct unwind_frame *last = unwind_stack__last(stack);
		struct cfi_frame root = last->is_activation ?
					code__check_leaf(&code, last->ip) :
					code__check_caller(&code, last->ip, 0);

		if (root.at.stop != CALLCHAIN_STOP_ROOT)
			stack->stop = CALLCHAIN_STOP_BAD_FRAME;
	}
out:
	unwind_stack__exit(&own);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel follows frame pointers anywhere: past the end of the dump, and on to
 * other stacks. It also follows what only looks like one, so each entry is checked.
 */
#include "unwind-cfi/chain.h"

#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "callchain-read.h"
#include "code/call-site.h"
#include "code/calls.h"
#include "code/flow.h"
#include "event.h"
#include "evsel.h"
#include "sample.h"
#include "thread.h"
#include "unwind-cfi/check.h"
#include "unwind-cfi/frame-pointer.h"
#include "unwind-cfi/rule.h"
#include "unwind-cfi/source-go.h"

/* The frames that may come or go between a precise event and its interrupt. */
#define SKID_RECORDS_MAX	8
/* The calls of a function that are searched for the one that the chain has skipped. */
#define CALLS_MAX		256

/*
 * Walk the dump from the record at @fp as the kernel did from entry @i, to the
 * entry that it read from the record at @record. Returns 0 if the two differ.
 * The high bits of an address in the dump may be a signature.
 */
static u64 follow_chain(const struct ip_callchain *chain, u64 i, const struct cfi_state *top,
			u64 fp, u64 record)
{
	unsigned int word = top->arch->word;
	u64 ra;

	for (; i < chain->nr && fp != record; i++) {
		if (!unwind_dump__read(&top->dump, fp + word, word, &ra) ||
		    (u32)ra != (u32)chain->ips[i] ||
		    !unwind_dump__read(&top->dump, fp, word, &fp))
			return 0;
	}
	return i;
}

/*
 * The registers of a PEBS sample may be older than its chain, which then starts
 * at another record. Find the first record that the two have in common.
 */
static u64 chain_index_of(const struct ip_callchain *chain, const struct cfi_state *top, u64 record)
{
	/* After the context marker comes the IP. */
	u64 first = ip_callchain__user_start(chain) + 2, fp = top->regs[top->arch->fp];

	if (fp == record)
		return first <= chain->nr && chain->ips[first - 1] == top->regs[top->arch->pc] ?
		       first : chain->nr;

	for (unsigned int skipped = 0; skipped < SKID_RECORDS_MAX && fp != record; skipped++) {
		for (u64 i = first; i < first + SKID_RECORDS_MAX && i < chain->nr; i++) {
			u64 found = follow_chain(chain, i, top, fp, record);

			if (found)
				return found;
		}
		if (!unwind_dump__read(&top->dump, fp, top->arch->word, &fp))
			break;
	}
	return chain->nr;
}

/*
 * Go makes a record for its duff stubs just below their return address, so the link to
 * the next is not in the dump. That next one is the caller's own, at the top of its frame.
 */
static u64 chain_index_past_stub(const struct ip_callchain *chain, const struct cfi_state *top,
				 const struct unwind_stack *stack, u64 record)
{
	const struct unwind_frame *caller = &stack->frames[stack->user + 1];
	u64 first = ip_callchain__user_start(chain) + 2;
	unsigned int word = top->arch->word;

	if (top->regs[top->arch->fp] != top->dump.start - word || stack->nr < stack->user + 3 ||
	    first >= chain->nr || chain->ips[first] != caller->ip)
		return chain->nr;

	return follow_chain(chain, first + 1, top, caller->cfa - 2 * word, record) ?: chain->nr;
}

/*
 * Which function has the record that returns to @ra? The call before that tells, unless it
 * goes through a pointer. Go's systemstack() is given a closure of the function that calls it.
 */
static u64 record_owner(const struct unwind_stack *stack, const struct code *code, u64 ra)
{
	u64 func = code__callee(code, ra);

	if (func || stack->nr < stack->user + 2)
		return func;
	return maps__go_closure_owner(code->maps,
				      unwind_frame__lookup_ip(unwind_stack__last(stack) - 1));
}

/*
 * The last frame has made no record, so the chain skips its caller, and goes on with
 * @ra. Push that caller. Returns false if it is not known.
 */
static bool push_skipped(struct unwind_stack *stack, const struct code *code, u64 ra)
{
	u64 func = record_owner(stack, code, ra), callee = unwind_stack__last(stack)->func;
	unsigned int nr, matches = 0;
	struct unwind_frame *frame;
	u64 ras[CALLS_MAX], found = 0;

	nr = func && callee ? code__calls_in(code, func, /*tail_calls=*/true, ras, CALLS_MAX) : 0;
	for (unsigned int i = 0; i < min_t(unsigned int, nr, CALLS_MAX); i++) {
		if (code__link(code, ras[i], callee) != CODE_LINK_YES)
			continue;
		if (found && code__lookup(code, ras[i] - 1).func != func)
			return false;

		found = ras[i];
		func = code__lookup(code, found - 1).func;
		matches++;
	}
	if (!matches)
		return false;

	/* Of several calls, none is known to be the one: show the function's start. */
	frame = unwind_stack__push(stack, matches > 1 ? func : found, CALLCHAIN_ORIGIN_CODE,
				   matches > 1);
	if (frame)
		frame->func = func;
	return true;
}

/*
 * The C library's start code may keep no frame pointer, so that the chain ends in the
 * function that called main() or the thread's. Names are slow to load, so they come last.
 */
static bool ends_in_start_code(const struct unwind_stack *stack, struct thread *thread,
			       const struct code *code)
{
	const struct unwind_frame *last = unwind_stack__last(stack);

	return code__walk_to_return(code, last->ip).distance == CODE_NEVER &&
	       maps__call_before(code->maps, last->ip, NULL) == CALL_INDIRECT &&
	       unwind_stack__reaches_root(stack, thread);
}

/* Does the record that the frame pointer of a frame at @at points to hold its return address? */
static bool is_own_record(const struct code *code, const struct cfi_lookup *at, u64 ra)
{
	if (at->rule)
		return at->rule->frame_record;
	return at->stop != CALLCHAIN_STOP_OTHER_STACK && unwind_fp__may_be_ruleless(code, ra);
}

/* Can the frame pointer of a frame at @at be its caller's, so that the chain skips just that? */
static bool may_skip_caller(const struct code *code, const struct cfi_lookup *at)
{
	const struct cfi_rule *rule = at->rule;

	if (!rule || rule->frame_record)
		return false;

	/* Assembly that moves to another stack needs an expression to say where its CFA is. */
	if (rule->switches || rule->full)
		return true;
	/* Go has stubs without a record, whose callers all have one. */
	return at->exact && !rule->interrupts && (rule->same & BIT_ULL(code->arch->fp));
}

static bool is_at_limit(const struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;
	u64 nr = 0;

	for (u64 i = 0; i < chain->nr; i++)
		nr += chain->ips[i] < PERF_CONTEXT_MAX;
	return nr >= (u64)(sample->evsel->core.attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

void unwind_chain__continue(struct unwind_stack *stack, struct thread *thread,
			    const struct cfi_state *top, u64 last_fp,
			    const struct perf_sample *sample)
{
	const struct code code = { thread__maps(thread), top->arch };
	const struct ip_callchain *chain = sample->callchain;
	struct unwind_frame *frame = unwind_stack__last(stack);
	unsigned int from_dump = stack->nr;
	struct cfi_lookup at;
	u64 sp, i;

	if (stack->stop == CALLCHAIN_STOP_ROOT || stack->stop == CALLCHAIN_STOP_MAX_STACK ||
	    stack->stop == CALLCHAIN_STOP_BAD_FRAME)
		return;

	at = frame->is_activation ? code__check_leaf(&code, frame->ip).at :
				    code__check_caller(&code, frame->ip, /*callee=*/0).at;
	sp = at.rule || !top->arch->link_register ? frame->cfa : 0;

	i = chain_index_of(chain, top, last_fp);
	if (i == chain->nr)
		i = chain_index_past_stub(chain, top, stack, last_fp);

	for (; i < chain->nr; i++) {
		bool skips = may_skip_caller(&code, &at);
		bool interrupted = at.rule && at.rule->interrupts;
		struct cfi_frame caller;
		u64 ra;

		if (at.rule && at.rule->two_records && !frame->is_activation && ++i == chain->nr)
			break;

		ra = chain->ips[i];
		if (ra >= PERF_CONTEXT_MAX || !(skips || is_own_record(&code, &at, ra)))
			break;

		caller = interrupted ? code__check_leaf(&code, ra) :
				       code__check_caller(&code, ra, skips ? 0 : at.func);
		if (!caller.possible)
			break;

		if (skips && !push_skipped(stack, &code, ra))
			break;

		at = caller.at;
		frame = unwind_stack__push(stack, ra, CALLCHAIN_ORIGIN_FP,
					   interrupted || caller.planted ||
					   (at.rule && at.rule->signal));
		if (!frame)
			return;

		/* A frame of fixed size can be joined from, as long as its bottom is known. */
		if (sp && at.rule && cfi_rule__follows_sp(at.rule, top->arch))
			frame->cfa = sp + at.rule->cfa_offset;
		sp = frame->cfa;
		frame->func = at.func;

		if (at.stop == CALLCHAIN_STOP_ROOT) {
			stack->stop = CALLCHAIN_STOP_ROOT;
			return;
		}
	}

	/* Past a cut, the joiner may yet find the true root. */
	if (stack->nr == from_dump || (sp && stack->stop == CALLCHAIN_STOP_DUMP_END))
		return;

	if (i == chain->nr && stack->stop != CALLCHAIN_STOP_DUMP_END && is_at_limit(sample))
		stack->stop = CALLCHAIN_STOP_MAX_STACK;
	else if (at.rule && !at.rule->frame_record && ends_in_start_code(stack, thread, &code))
		stack->stop = CALLCHAIN_STOP_ROOT;
}

// SPDX-License-Identifier: GPL-2.0
/* Step through a stack dump by cached rules, and by frame pointers where there are none. */
#include "unwind-cfi/stepper.h"

#include <errno.h>
#include <linux/hash.h>

#include "sample.h"
#include "thread.h"
#include "unwind-cfi/lookup.h"
#include "unwind-cfi/frame-pointer.h"
#include "unwind-cfi/rule.h"
#include "unwind-stop.h"

/* In bytes: a CFA further up than this has left the stack. */
#define STACK_SPAN_MAX	(256 * 1024 * 1024)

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
	state->dump = (struct unwind_dump){
		.start = state->regs[arch->sp],
		.size = sample->user_stack.size,
		.data = (const void *)sample->user_stack.data,
	};
	return cfi_state__has(state, arch->sp) && cfi_state__has(state, arch->pc);
}

static u32 cfi_state__hash(const struct cfi_state *state)
{
	u64 hash = 0;

	for (u64 todo = state->valid & state->arch->callee_saved; todo; todo &= todo - 1)
		hash = (hash ^ state->regs[__builtin_ctzll(todo)]) * GOLDEN_RATIO_64;
	return hash >> 32;
}

/* After a step by frame pointer on arm64, only the frame's own record shows where SP was. */
static bool cfi_state__recover_sp(struct cfi_state *state, const struct cfi_rule *rule)
{
	const struct unwind_arch *arch = state->arch;

	if (rule->cfa_reg != arch->sp || rule->root)
		return true;
	if (!rule->frame_record)
		return false;

	state->regs[arch->sp] = state->regs[arch->fp] - cfi_rule__slot(rule, arch->fp)->offset -
				rule->cfa_offset;
	return true;
}

#define STEPPED	CALLCHAIN_STOP_MAX

/* Make @state that of @frame's caller. Returns STEPPED, or why there is no caller. */
static enum callchain_stop step(struct maps *maps, struct cfi_state *state,
				struct unwind_frame *frame, const struct cfi_lookup *at)
{
	const struct unwind_arch *arch = state->arch;
	const struct cfi_rule *rule = at->rule;
	u64 sp = state->regs[arch->sp];
	int err;

	if (!rule) {
		if (at->stop != CALLCHAIN_STOP_NO_UNWIND_INFO ||
		    (frame->is_activation && unwind_fp__may_be_frameless(maps, state)))
			return at->stop;

		err = unwind_fp__step(maps, state, &frame->cfa);
		return !err ? STEPPED : err == -ERANGE ? CALLCHAIN_STOP_DUMP_END : at->stop;
	}

	if (rule->planted && !frame->is_activation) {
		frame->is_activation = true;
		return CALLCHAIN_STOP_OTHER_STACK;
	}
	if (rule->root)
		return CALLCHAIN_STOP_ROOT;
	if (frame->origin == CALLCHAIN_ORIGIN_FP && arch->link_register &&
	    !cfi_state__recover_sp(state, rule))
		return CALLCHAIN_STOP_NO_UNWIND_INFO;

	frame->is_activation |= rule->signal;
	err = cfi_rule__step(rule, state, &frame->cfa);
	if (err == -EINVAL)
		return CALLCHAIN_STOP_BAD_FRAME;

	/* Only a frame that was not left by a call can be empty. */
	if (!rule->signal && frame->cfa &&
	    (frame->cfa - sp > STACK_SPAN_MAX || (frame->cfa == sp && !frame->is_activation)))
		return rule->cfa_reg == arch->sp ? CALLCHAIN_STOP_BAD_FRAME :
						   CALLCHAIN_STOP_OTHER_STACK;
	if (err)
		return CALLCHAIN_STOP_DUMP_END;

	/* A zero return address is the older way to mark a root. */
	return state->regs[arch->pc] || rule->signal ? STEPPED : CALLCHAIN_STOP_ROOT;
}

u64 cfi__unwind(struct unwind_stack *stack, struct maps *maps, struct cfi_state *state)
{
	const struct unwind_arch *arch = state->arch;
	struct unwind_frame *frame = unwind_stack__last(stack);
	struct cfi_lookup at = maps__cfi_lookup(maps, arch, unwind_frame__lookup_ip(frame));

	for (;;) {
		u64 fp = cfi_state__has(state, arch->fp) ? state->regs[arch->fp] : 0;
		u64 sp = state->regs[arch->sp];
		enum callchain_origin origin = at.rule ? at.origin : CALLCHAIN_ORIGIN_FP;
		bool signal = at.rule && at.rule->signal;
		enum callchain_stop stop;

		frame->func = at.func;
		stop = step(maps, state, frame, &at);
		if (stop != STEPPED) {
			stack->stop = stop;
			return fp;
		}
		frame->state = cfi_state__hash(state);

		at = maps__cfi_lookup(maps, arch, state->regs[arch->pc] - !signal);
		if (at.stop == CALLCHAIN_STOP_BAD_FRAME) {
			stack->stop = at.stop;
			return 0;
		}

		frame = unwind_stack__push(stack, state->regs[arch->pc], origin, signal);
		if (!frame)
			return 0;

		if (signal && unwind__is_other_stack(sp + 1, state->regs[arch->sp])) {
			stack->stop = CALLCHAIN_STOP_OTHER_STACK;
			return 0;
		}
	}
}

int cfi__get_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample)
{
	struct cfi_state top, state;
	u64 last_fp;

	if (!cfi_state__init(&top, thread, sample))
		return 0;
	if (!unwind_stack__push(stack, top.regs[top.arch->pc], CALLCHAIN_ORIGIN_IP, true))
		return 1;

	state = top;
	last_fp = cfi__unwind(stack, thread__maps(thread), &state);

	if (sample->callchain && last_fp &&
	    (stack->stop == CALLCHAIN_STOP_DUMP_END || stack->stop == CALLCHAIN_STOP_NO_BINARY))
		unwind_fp__continue(stack, thread__maps(thread), &top, last_fp, sample->callchain);
	return 1;
}

void cfi__describe_stack(struct unwind_stack *stack, struct thread *thread,
			 struct perf_sample *sample)
{
	struct unwind_frame *frames = stack->frames + stack->user;
	struct unwind_stack own;

	unwind_stack__init(&own, stack->nr - stack->user);
	cfi__get_stack(&own, thread, sample);

	for (unsigned int i = 0; i < own.nr && own.frames[i].ip == frames[i].ip; i++) {
		frames[i].cfa = own.frames[i].cfa;
		frames[i].func = own.frames[i].func;
		frames[i].state = own.frames[i].state;
	}
	unwind_stack__exit(&own);
}

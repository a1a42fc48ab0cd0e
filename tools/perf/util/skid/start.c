// SPDX-License-Identifier: GPL-2.0
/* Find the IP that goes with a precise sample's registers, or else a return address near SP. */
#include "skid/start.h"

#include <linux/kernel.h>

#include "branch.h"
#include "code/call-site.h"
#include "code/calls.h"
#include "maps.h"
#include "skid/regs.h"
#include "unwind-cfi/arch-x86.h"
#include "unwind-cfi/check.h"
#include "unwind-cfi/stepper.h"

/* The frames that must make sense, from a likely IP and from any word on the stack. */
#define PROBE_FRAMES	4
#define SCAN_FRAMES	128
/* The scan ends after this many return addresses that unwind. */
#define SCAN_HITS_MAX	8
/* The registers that a prologue pushes lie within this many words of the return address. */
#define PUSHED_MAX	7
/* In bytes of code: a stack that the program can get to within this distance ends the scan. */
#define NEAR		192
/* Likewise, what a stack counts for that unwinds, though no way is known to lead to it. */
#define UNEXPLAINED	320
/* The samples that it takes to tell when registers are read, and that settle it. */
#define VOTES_MIN	4
#define VOTES_MAX	256
/* In bytes: no code is mapped below this. */
#define LOWEST_CODE	4096

/**
 * enum grade - How well the dump unwinds from some state.
 * @GRADE_BAD: A frame is impossible.
 * @GRADE_UNSURE: There is no caller to judge by.
 * @GRADE_LIKELY: The frames are possible.
 * @GRADE_SURE: And the first caller calls that very function.
 */
enum grade {
	GRADE_BAD,
	GRADE_UNSURE,
	GRADE_LIKELY,
	GRADE_SURE,
};

static bool is_trampoline(const struct code *code, const struct unwind_frame *frame)
{
	const struct cfi_rule *rule = code__lookup(code, unwind_frame__lookup_ip(frame)).rule;

	return frame->is_activation && rule && rule->signal;
}

/* Unwind from @from, whose frame is the last of @stack, and judge the frames from there on. */
static enum grade unwind_and_grade(struct unwind_stack *stack, const struct code *code,
				   const struct cfi_state *from)
{
	unsigned int first = stack->nr;
	struct cfi_state state = *from;
	enum grade grade = GRADE_LIKELY;

	cfi__unwind(stack, code->maps, &state);
	if (stack->stop == CALLCHAIN_STOP_BAD_FRAME ||
	    (stack->stop == CALLCHAIN_STOP_OTHER_STACK &&
	     !unwind_stack__last(stack)->is_activation))
		return GRADE_BAD;
	if (stack->nr == first) {
		if (stack->stop == CALLCHAIN_STOP_ROOT)
			return GRADE_LIKELY;
		return stack->stop == CALLCHAIN_STOP_OTHER_STACK ? GRADE_BAD : GRADE_UNSURE;
	}

	for (unsigned int i = first; i < stack->nr; i++) {
		const struct unwind_frame *frame = &stack->frames[i];
		enum code_link link = CODE_LINK_MAYBE;

		if (!is_trampoline(code, frame - 1))
			link = code__link(code, frame->ip, frame[-1].func);
		if (link == CODE_LINK_NO)
			return GRADE_BAD;
		if (i == first && link == CODE_LINK_YES)
			grade = GRADE_SURE;
	}
	return grade;
}

/* The best of several readings of the registers. Among equals, the first. */
struct choice {
	const struct code *code;
	const struct skid_history *history;
	enum grade grade, enough;
	enum skid_start start;
	struct cfi_state state;
};

static void choice__try(struct choice *choice, const struct cfi_state *regs, u64 ip,
			enum skid_start start)
{
	struct cfi_state state = *regs;
	struct unwind_stack stack;
	enum grade grade;

	if (choice->grade >= choice->enough)
		return;

	cfi_state__set(&state, state.arch->pc, ip);
	unwind_stack__init(&stack, PROBE_FRAMES);
	unwind_stack__push(&stack, ip, CALLCHAIN_ORIGIN_IP, true);
	grade = unwind_and_grade(&stack, choice->code, &state);
	/* A call through a pointer is as good as a direct one, once other samples have shown it. */
	if (grade == GRADE_LIKELY && stack.nr > 1 &&
	    skid_history__times_seen(choice->history, choice->code, stack.frames[1].ip,
				     stack.frames[0].func) > 1)
		grade = GRADE_SURE;
	unwind_stack__exit(&stack);

	if (grade > choice->grade) {
		choice->grade = grade;
		choice->start = start;
		choice->state = state;
	}
}

/*
 * The registers are those that the instruction at @ip left. Unless that is @known,
 * a call must prove it by its return address, which a later call may overwrite.
 */
static void choice__try_retired(struct choice *choice, const struct cfi_state *regs, u64 ip,
				bool known)
{
	const struct code *code = choice->code;
	const struct unwind_arch *arch = code->arch;
	struct code_insn insn = code__insn(code, ip);
	u64 next = ip + insn.len, top;

	if (insn.op == CODE_CALL) {
		struct cfi_state before = *regs;

		before.regs[arch->sp] += arch->word;
		if (known ||
		    (unwind_dump__read(&regs->dump, regs->regs[arch->sp], arch->word, &top) &&
		     top == next))
			choice__try(choice, &before, ip, SKID_AT_EVENT);
	} else if (insn.op == CODE_PLAIN) {
		struct cfi_lookup at = code__lookup(code, ip);

		if (at.rule && next < cfi_lookup__func_end(&at))
			choice__try(choice, regs, next, SKID_AT_EVENT);
	}
}

/* The registers are from somewhere between the last branch and the next. */
static void choice__try_after_branch(struct choice *choice, const struct cfi_state *regs, u64 ip)
{
	const struct code *code = choice->code;
	u64 end = ip + CODE_HORIZON, tried = 0;

	while (ip < end && choice->grade < choice->enough) {
		struct code_insn insn = code__insn(code, ip);
		u64 cfa = code__cfa(code, ip, regs);

		if (cfa != tried)
			choice__try(choice, regs, ip, SKID_AFTER_BRANCH);
		tried = cfa;

		if (insn.op != CODE_PLAIN && insn.op != CODE_PADDING && insn.op != CODE_COND)
			break;
		ip += insn.len;
	}
}

/* Did the program branch between the event and the end of the branch records? */
static bool branched_since(const struct skid_sample *sample, const struct code *code)
{
	const struct branch_entry *last = sample->branches;

	return sample->nr_branches &&
	       (last->to > sample->ip ||
		code__lookup(code, last->to).func != code__lookup(code, sample->ip).func);
}

static bool may_be_return_address(const struct code *code, const struct cfi_state *regs, u64 word)
{
	enum call_kind kind;

	if (word < LOWEST_CODE || word - regs->dump.start < regs->dump.size)
		return false;

	kind = maps__call_before(code->maps, word, NULL);
	return kind == CALL_DIRECT || kind == CALL_INDIRECT ||
	       (kind == CALL_NONE && maps__is_sigreturn(code->maps, word));
}

/* From a slot that was guessed, any two zeroes look like the record that ends a chain. */
static bool has_doubtful_root(const struct unwind_stack *stack, const struct code *code)
{
	const struct unwind_frame *last = unwind_stack__last(stack);
	struct cfi_frame frame;

	if (stack->stop != CALLCHAIN_STOP_ROOT)
		return false;

	frame = last->is_activation ? code__check_leaf(code, last->ip) :
				      code__check_caller(code, last->ip, /*callee=*/0);
	return frame.at.stop != CALLCHAIN_STOP_ROOT && !code__check_zero(code, last->func);
}

/*
 * Unwind into @stack from the return address at @slot, under a frame that is not
 * known. That function may have saved the frame pointer and used the register.
 */
static bool unwind_from_slot(struct unwind_stack *stack, const struct code *code,
			     const struct cfi_state *regs, u64 slot, struct cfi_state *state)
{
	const struct unwind_arch *arch = code->arch;
	u64 cfa = slot + arch->word, ra = 0, fp;
	const struct cfi_rule *rule;
	unsigned int base;
	bool has_record;

	unwind_dump__read(&regs->dump, slot, arch->word, &ra);
	if (!may_be_return_address(code, regs, ra))
		return false;

	rule = code__lookup(code, ra - 1).rule;
	base = rule && !rule->full && rule->cfa_reg != arch->sp && rule->cfa_reg < arch->nr_regs ?
	       rule->cfa_reg : arch->fp;
	fp = regs->regs[base];
	has_record = fp == slot - arch->word;

	for (unsigned int i = has_record; i <= PUSHED_MAX; i++) {
		struct unwind_frame *unknown;
		enum grade grade;

		if (i && !unwind_dump__read(&regs->dump, slot - i * arch->word, arch->word, &fp))
			break;
		if (i > has_record && fp - cfa >= regs->dump.size)
			continue;

		*state = *regs;
		cfi_state__set(state, base, fp);
		cfi_state__set(state, arch->sp, cfa);
		cfi_state__set(state, arch->pc, ra);

		stack->nr = 0;
		unknown = unwind_stack__push(stack, 0, CALLCHAIN_ORIGIN_IP, true);
		unknown->cfa = cfa;
		unknown->func = code__callee(code, ra);
		unwind_stack__push(stack, ra, CALLCHAIN_ORIGIN_CFI, false);

		grade = unwind_and_grade(stack, code, state);
		if (grade >= GRADE_LIKELY && !has_doubtful_root(stack, code))
			return true;
	}
	return false;
}

/**
 * struct scan - A search of the dump for the innermost return address.
 * @history: What earlier samples have shown.
 * @ip: The precise IP.
 * @just_returned: See struct skid_late.
 * @to_root: Only a stack that reaches a root will do.
 * @rival: A CFA that seems right already, or 0. Only a stack that starts below
 *	it and fits @ip is then taken.
 * @rival_is_sure: And only one that has no frame there, and fits in one way.
 * @own: The CFA of the call that @ip ran in, or 0. Later calls have overwritten its
 *	return address, so take the first that is left from there up.
 */
struct scan {
	const struct skid_history *history;
	u64 ip;
	bool just_returned, to_root, rival_is_sure;
	u64 rival, own;
};

static bool unwind_stack__has_cfa(const struct unwind_stack *stack, u64 cfa)
{
	for (unsigned int i = 0; i < stack->nr && stack->frames[i].cfa <= cfa; i++) {
		if (stack->frames[i].cfa == cfa)
			return true;
	}
	return false;
}

/*
 * A frame may hold return addresses that earlier calls left there, and some of
 * them unwind. Take the one that the program could get to soonest from the IP.
 */
static bool scan__run(const struct scan *scan, const struct code *code, struct cfi_state *state,
		      struct skid_fit *best)
{
	const struct cfi_state regs = *state;
	unsigned int word = code->arch->word, hits = 0, shortest = CODE_NEVER;
	u64 start = scan->own > regs.dump.start + word ? scan->own - word : regs.dump.start;
	u64 end = regs.dump.start + regs.dump.size;
	struct unwind_stack stack;

	if (code->arch == &unwind_arch__x86_64 && x86__is_at_sigframe(&regs.dump))
		return false;

	if (scan->rival)
		end = min(end, scan->rival - word);

	unwind_stack__init(&stack, SCAN_FRAMES);
	for (u64 slot = start; slot < end && hits < SCAN_HITS_MAX; slot += word) {
		struct skid_late late = { .regs = &regs, .just_returned = scan->just_returned };
		struct cfi_state caller;
		unsigned int distance;
		struct skid_fit fit;

		if (!unwind_from_slot(&stack, code, &regs, slot, &caller) ||
		    (scan->to_root && stack.stop != CALLCHAIN_STOP_ROOT))
			continue;

		hits++;
		if (scan->rival_is_sure && unwind_stack__has_cfa(&stack, scan->rival))
			continue;

		late.frames = stack.frames;
		late.nr = stack.nr;
		skid_fit__by_code(&fit, code, scan->history, scan->ip, &late);

		distance = min(fit.distance, UNEXPLAINED + skid_late__depth(&late, code, 0));
		if (scan->rival && (distance >= NEAR || (scan->rival_is_sure && !fit.found)))
			continue;
		if (distance < shortest) {
			shortest = distance;
			*best = fit;
			best->found &= fit.distance < UNEXPLAINED;
			*state = caller;
		}
		/* What lies further up is a caller of this frame, or else stale. */
		if (distance < NEAR || scan->own)
			break;
	}
	unwind_stack__exit(&stack);
	return shortest != CODE_NEVER;
}

/*
 * A call at the precise IP shows when the registers were read: if it was at once,
 * the return address is on top of the stack. So does a push or a pop, after which
 * the next instruction's rule must hold.
 */
static void skid_model__learn(struct skid_model *model, const struct code *code,
			      const struct skid_history *history, u64 ip,
			      const struct cfi_state *regs)
{
	struct choice choice = { .code = code, .history = history, .enough = GRADE_LIKELY };
	struct code_insn insn;

	if (model->at_event + model->later >= VOTES_MAX || !regs->dump.size)
		return;

	insn = code__insn(code, ip);
	if (!code__lookup(code, ip).rule ||
	    (insn.op != CODE_CALL &&
	     (insn.op != CODE_PLAIN ||
	      code__cfa(code, ip, regs) == code__cfa(code, ip + insn.len, regs))))
		return;

	choice__try_retired(&choice, regs, ip, /*known=*/false);
	if (choice.grade >= GRADE_LIKELY) {
		model->at_event++;
		return;
	}

	/* If only the return address is amiss, a long skid explains that as well. */
	if (insn.op == CODE_CALL)
		choice__try_retired(&choice, regs, ip, /*known=*/true);
	if (choice.grade < GRADE_UNSURE)
		model->later++;
}

/* Even registers from the event can fail, as the stack itself is always read later. */
static bool skid_model__at_event(const struct skid_model *model)
{
	return model->at_event >= VOTES_MIN && model->at_event > 2 * model->later;
}

static bool skid_model__later(const struct skid_model *model)
{
	return model->later >= VOTES_MIN && model->later > model->at_event;
}

/* An IP whose rule holds once the instruction at @ip has run, or nearly so for a call. */
static u64 ip_after(const struct code *code, u64 ip)
{
	struct code_insn insn = code__insn(code, ip);

	return insn.op == CODE_PLAIN ? ip + insn.len : ip;
}

enum skid_start skid_sample__find_start(const struct skid_sample *sample, const struct code *code,
					struct skid_history *history, struct cfi_state *state,
					struct skid_fit *fit)
{
	struct choice choice = {
		.code = code,
		.history = history,
		.grade = GRADE_BAD,
		.enough = GRADE_SURE,
		.start = SKID_NOWHERE,
		.state = *state,
	};
	enum code_op op = code__insn(code, sample->ip).op;
	bool returned = sample->retired && op == CODE_RET;
	struct scan scan = { .history = history, .ip = sample->ip };
	bool at_event, later, in_doubt;
	u64 pc;

	if (sample->retired)
		skid_model__learn(sample->model, code, history, sample->ip, state);
	at_event = skid_model__at_event(sample->model);
	later = skid_model__later(sample->model);
	if (at_event || later)
		choice.enough = GRADE_LIKELY;

	if (sample->late_ip && !at_event)
		choice__try(&choice, state, sample->late_ip, SKID_AT_INTERRUPT);
	if (branched_since(sample, code) && (!at_event || returned))
		choice__try_after_branch(&choice, state, sample->branches->to);
	/* The interrupt may have come while the caller's stack pointer was still the same. */
	if (sample->late_ip && at_event && returned)
		choice__try(&choice, state, sample->late_ip, SKID_AT_INTERRUPT);
	if (sample->retired)
		choice__try_retired(&choice, state, sample->ip, at_event);
	if (!returned || (!at_event && choice.grade < GRADE_LIKELY))
		choice__try(&choice, state, sample->ip, SKID_AT_EVENT);

	if (at_event && choice.grade >= GRADE_LIKELY && choice.start == SKID_AT_EVENT)
		skid_regs__learn(history, code, &choice.state, op == CODE_CALL);

	pc = choice.state.regs[code->arch->pc];
	scan.just_returned = returned && at_event;
	if (at_event && !returned)
		scan.own = code__cfa(code, ip_after(code, sample->ip), state);
	/* Behind a frame that is larger than the dump, most words are stale. */
	scan.to_root = choice.grade == GRADE_UNSURE;
	if (choice.grade >= GRADE_LIKELY && choice.start == SKID_AT_EVENT && later) {
		scan.rival = code__cfa(code, pc, &choice.state);
		scan.rival_is_sure = choice.grade == GRADE_SURE;
	}

	/* In code without rules, no caller could have been found, so its lack tells nothing. */
	if (choice.grade == GRADE_UNSURE)
		in_doubt = code__lookup(code, pc).rule;
	else
		in_doubt = choice.grade < GRADE_UNSURE || scan.rival;
	if (in_doubt && scan__run(&scan, code, state, fit))
		return SKID_AT_CALLER;

	*state = choice.state;
	return choice.start;
}

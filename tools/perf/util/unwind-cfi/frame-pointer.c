// SPDX-License-Identifier: GPL-2.0
/* Frame pointers, for code that has no rules. */
#include "unwind-cfi/frame-pointer.h"

#include <errno.h>
#include <linux/bits.h>

#include "code/call-site.h"
#include "code/calls.h"
#include "code/flow.h"
#include "unwind-cfi/check.h"
#include "unwind-cfi/rule.h"

/* In bytes: a register that points further up than this is not into the same stack. */
#define FRAME_SIZE_MAX	(1024 * 1024)
/* Likewise: a function has set its frame pointer up this far in, if it does so at once. */
#define PROLOGUE_MAX	32
/* Likewise: the most that a stub without a frame record is taken to push, or to span. */
#define STUB_MAX	1024

static bool keeps_frame_record(const struct code *code, u64 func)
{
	for (u64 ip = func; ip <= func + PROLOGUE_MAX; ip += 4) {
		struct cfi_lookup at = code__lookup(code, ip);

		if (!cfi_lookup__has_table(&at) || at.func != func)
			break;
		if (at.rule->frame_record)
			return true;
	}
	return false;
}

/*
 * Code without a frame of its own leaves the register pointing at the record of
 * some outer function. That shows when the call before the return address is to
 * a function that has rules, and a record.
 */
bool unwind_fp__may_be_ruleless(const struct code *code, u64 ra)
{
	struct cfi_frame caller = code__check_caller(code, ra, /*callee=*/0);
	u64 target;

	if (!caller.possible)
		return false;

	return !cfi_lookup__has_table(&caller.at) ||
	       maps__call_before(code->maps, ra, &target) != CALL_DIRECT ||
	       !keeps_frame_record(code, target);
}

/* @word without its signature, if it is then in code; else 0. */
static u64 code_address(const struct code *code, u64 word)
{
	const u8 *bits = code->arch->address_bits;

	word &= code->arch->address_mask;
	while (word && code__lookup(code, word - 1).stop == CALLCHAIN_STOP_BAD_FRAME)
		word &= bits && *bits ? BIT_ULL(*bits++) - 1 : 0;
	return word;
}

/* What a word on the stack says about a frame at @ip that has no rule. */
enum hint {
	HINT_NONE,
	/* It follows a call through a pointer, in compiled code. */
	HINT_MAY_BE_CALLER,
	/* It follows a call to code without rules, which starts just before @ip. */
	HINT_IS_CALLER,
};

static enum hint hint_of(const struct code *code, u64 ra, u64 ip)
{
	struct cfi_lookup callee;
	u64 target;

	if (!ra || !code__lookup(code, ra - 1).func)
		return HINT_NONE;

	switch (maps__call_before(code->maps, ra, &target)) {
	case CALL_DIRECT:
		callee = code__lookup(code, target);
		if (!cfi_lookup__has_table(&callee) && ip - target < STUB_MAX)
			return HINT_IS_CALLER;
		return code__rules_out(code, ra, ip) ? HINT_NONE : HINT_MAY_BE_CALLER;
	case CALL_INDIRECT:
		return HINT_MAY_BE_CALLER;
	case CALL_NONE:
	case CALL_UNKNOWN:
	default:
		return HINT_NONE;
	}
}

/* Does @ra return into a function that has a frame record, which can hold @outer_ra? */
static bool owns_record(const struct code *code, u64 ra, u64 outer_ra)
{
	struct cfi_lookup at = code__lookup(code, ra - 1);

	if (!at.rule || !at.rule->frame_record)
		return false;

	/* @ra may be stale, so where the callee is known, that it might lead there will not do. */
	if (code__callee(code, outer_ra))
		return code__link(code, outer_ra, at.func) == CODE_LINK_YES;
	return !code__rules_out(code, outer_ra, at.func);
}

static int return_to(struct cfi_state *state, struct unwind_frame *frame, u64 ra, u64 cfa, u64 fp)
{
	const struct unwind_arch *arch = state->arch;

	frame->cfa = cfa;
	state->valid = 0;
	cfi_state__set(state, arch->fp, fp);
	cfi_state__set(state, arch->sp, cfa);
	cfi_state__set(state, arch->pc, ra);
	return 0;
}

/* The record, which holds @outer_ra, is another function's. Find the call that that has made. */
static int step_over_stub(const struct code *code, struct cfi_state *state,
			  struct unwind_frame *frame, u64 outer_ra)
{
	const struct unwind_arch *arch = state->arch;
	u64 fp = state->regs[arch->fp], sp = state->regs[arch->sp], ra;

	for (u64 slot = sp; slot < fp && slot - sp < STUB_MAX; slot += arch->word) {
		if (!unwind_dump__read(&state->dump, slot, arch->word, &ra))
			break;

		ra = code_address(code, ra);
		if (hint_of(code, ra, frame->ip) != HINT_NONE && owns_record(code, ra, outer_ra))
			return return_to(state, frame, ra, slot + arch->word, fp);
	}
	return -EINVAL;
}

/* What would be the return address of a frame that has done nothing to the stack; or 0. */
static u64 leaf_return_address(const struct code *code, const struct cfi_state *state)
{
	const struct unwind_arch *arch = state->arch;
	u64 ra = 0;

	if (!arch->link_register)
		unwind_dump__read(&state->dump, state->regs[arch->sp], arch->word, &ra);
	else if (cfi_state__has(state, arch->ra))
		ra = state->regs[arch->ra];
	return code_address(code, ra);
}

int unwind_fp__step(const struct code *code, struct cfi_state *state, struct unwind_frame *frame,
		    bool *by_record)
{
	const struct unwind_arch *arch = state->arch;
	u64 fp = state->regs[arch->fp], sp = state->regs[arch->sp], next_fp = 0, ra = 0;
	u64 top = frame->is_activation ? leaf_return_address(code, state) : 0;
	enum hint hint = hint_of(code, top, frame->ip);
	bool in_dump, own;

	if (!cfi_state__has(state, arch->fp) || fp % arch->word)
		return -EINVAL;

	in_dump = fp >= sp && unwind_dump__read(&state->dump, fp, arch->word, &next_fp) &&
		  unwind_dump__read(&state->dump, fp + arch->word, arch->word, &ra);
	ra = in_dump ? code_address(code, ra) : 0;
	own = ra && unwind_fp__may_be_ruleless(code, ra);
	*by_record = false;

	/* A function with a record has saved the link register there, and may not have used it. */
	if (hint != HINT_NONE && !(arch->link_register && top == ra)) {
		/* A step by frame pointer would skip the caller of a frameless leaf. */
		bool from_compiled = ra && code__lookup(code, ra - 1).func;

		if (ra && (hint == HINT_IS_CALLER || from_compiled) && owns_record(code, top, ra))
			return return_to(state, frame, top,
					 arch->link_register ? sp : sp + arch->word, fp);
		if (!own || from_compiled || hint == HINT_IS_CALLER)
			return -EINVAL;
	}

	if (fp - sp > FRAME_SIZE_MAX)
		return -EXDEV;
	if (!in_dump) {
		frame->cfa = fp + 2 * arch->word;
		return -ERANGE;
	}
	if (!own)
		return ra ? step_over_stub(code, state, frame, ra) : -EINVAL;

	*by_record = true;
	return return_to(state, frame, ra, fp + 2 * arch->word, next_fp);
}

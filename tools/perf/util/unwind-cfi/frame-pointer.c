// SPDX-License-Identifier: GPL-2.0
/* Frame pointers, for generated code and beyond the end of a dump. */
#include "unwind-cfi/frame-pointer.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "callchain-read.h"
#include "code/call-site.h"
#include "event.h"
#include "unwind-cfi/lookup.h"
#include "unwind-cfi/rule.h"

/* A register that points further up than this is not taken for a frame pointer. */
#define FRAME_SIZE_MAX	(1024 * 1024)
/* A function has set its frame pointer up this far in, if it does so at once. */
#define PROLOGUE_MAX	32
/* The frames that may come or go between a precise event and its interrupt. */
#define SKID_RECORDS_MAX	8

static bool keeps_frame_record(struct maps *maps, const struct unwind_arch *arch, u64 func)
{
	for (u64 ip = func; ip <= func + PROLOGUE_MAX; ip += 4) {
		struct cfi_lookup at = maps__cfi_lookup(maps, arch, ip);

		if (!at.rule || at.func != func)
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
static bool returns_from_ruleless_code(struct maps *maps, const struct unwind_arch *arch, u64 ra)
{
	struct cfi_lookup caller = maps__cfi_lookup(maps, arch, ra - 1);
	u64 target;

	if (!caller.rule)
		return caller.stop != CALLCHAIN_STOP_BAD_FRAME;

	switch (maps__call_before(maps, ra, &target)) {
	case CALL_NONE:
		return caller.rule->signal || caller.rule->planted;
	case CALL_DIRECT:
		return !keeps_frame_record(maps, arch, target);
	case CALL_INDIRECT:
	case CALL_UNKNOWN:
	default:
		return true;
	}
}

bool unwind_fp__may_be_frameless(struct maps *maps, const struct cfi_state *state)
{
	const struct unwind_arch *arch = state->arch;
	u64 top;

	return !arch->link_register &&
	       unwind_dump__read(&state->dump, state->regs[arch->sp], arch->word, &top) &&
	       maps__cfi_lookup(maps, arch, top - 1).func &&
	       maps__call_before(maps, top, NULL) != CALL_NONE;
}

int unwind_fp__step(struct maps *maps, struct cfi_state *state, u64 *cfa)
{
	const struct unwind_arch *arch = state->arch;
	u64 fp = state->regs[arch->fp], next_fp, ra;

	if (!cfi_state__has(state, arch->fp) || fp % arch->word ||
	    fp - state->regs[arch->sp] > FRAME_SIZE_MAX)
		return -EINVAL;

	if (!unwind_dump__read(&state->dump, fp, arch->word, &next_fp) ||
	    !unwind_dump__read(&state->dump, fp + arch->word, arch->word, &ra)) {
		*cfa = fp + 2 * arch->word;
		return -ERANGE;
	}

	ra &= arch->address_mask;
	if (!returns_from_ruleless_code(maps, arch, ra))
		return -EINVAL;

	*cfa = fp + 2 * arch->word;
	state->valid = 0;
	cfi_state__set(state, arch->fp, next_fp);
	cfi_state__set(state, arch->sp, *cfa);
	cfi_state__set(state, arch->pc, ra);
	return 0;
}

/*
 * Walk the dump from the record at @fp as the kernel did from entry @i, to the
 * entry that it read from the record at @record. Returns 0 if the two differ.
 */
static u64 follow_chain(const struct ip_callchain *chain, u64 i, const struct cfi_state *top,
			u64 fp, u64 record)
{
	unsigned int word = top->arch->word;
	u64 ra;

	for (; i < chain->nr && fp != record; i++) {
		if (!unwind_dump__read(&top->dump, fp + word, word, &ra) ||
		    ((ra ^ chain->ips[i]) & top->arch->address_mask) ||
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

void unwind_fp__continue(struct unwind_stack *stack, struct maps *maps,
			 const struct cfi_state *top, u64 last_fp,
			 const struct ip_callchain *chain)
{
	const struct unwind_arch *arch = top->arch;
	struct unwind_frame *frame = unwind_stack__last(stack);
	struct cfi_lookup at = maps__cfi_lookup(maps, arch, unwind_frame__lookup_ip(frame));

	for (u64 i = chain_index_of(chain, top, last_fp); i < chain->nr; i++) {
		u64 ra = chain->ips[i];

		if (at.rule ? !at.rule->frame_record : !returns_from_ruleless_code(maps, arch, ra))
			return;

		at = maps__cfi_lookup(maps, arch, ra - 1);
		if (ra >= PERF_CONTEXT_MAX || at.stop == CALLCHAIN_STOP_BAD_FRAME)
			return;

		frame = unwind_stack__push(stack, ra, CALLCHAIN_ORIGIN_FP,
					   at.rule && at.rule->signal);
		if (!frame)
			return;

		frame->func = at.func;
		if (at.rule ? at.rule->root : at.stop == CALLCHAIN_STOP_ROOT) {
			stack->stop = CALLCHAIN_STOP_ROOT;
			return;
		}
	}
}

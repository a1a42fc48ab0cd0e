// SPDX-License-Identifier: GPL-2.0
#include "skid/regs.h"

#include <stdint.h>

#include "code/flow.h"
#include "skid/history.h"
#include "unwind-cfi/rule.h"

static bool step(const struct code *code, u64 ip, struct cfi_state *state)
{
	const struct cfi_rule *rule = code__lookup(code, ip).rule;
	u64 cfa;

	return rule && !rule->root && !cfi_rule__step(rule, state, &cfa);
}

/* Set @mask to the registers that the function of @ra has as its own caller left them. */
static bool find_unchanged(const struct code *code, u64 ra, const struct cfi_state *state,
			   u32 *mask)
{
	struct cfi_state caller = *state;

	if (!step(code, ra - 1, &caller))
		return false;

	*mask = 0;
	for (u64 todo = code->arch->callee_saved; todo; todo &= todo - 1) {
		unsigned int reg = __builtin_ctzll(todo);

		*mask |= (u32)(caller.regs[reg] == state->regs[reg]) << reg;
	}
	return true;
}

static void learn_call(struct skid_history *history, const struct code *code, u64 ra,
		       const struct cfi_state *state)
{
	struct call_regs *call;
	u32 mask;

	if (!find_unchanged(code, ra, state, &mask))
		return;

	call = skid_history__findnew_call(history, code, ra);
	if (!call || call->nr == UINT8_MAX)
		return;

	call->nr++;
	for (unsigned int reg = 0; reg < SKID_NR_REGS; reg++)
		call->unchanged[reg] += mask >> reg & 1;
}

void skid_regs__learn(struct skid_history *history, const struct code *code,
		      const struct cfi_state *state, bool at_call)
{
	u64 ip = state->regs[code->arch->pc];
	struct cfi_state caller = *state;

	if (at_call)
		learn_call(history, code, ip + code__insn(code, ip).len, state);
	if (step(code, ip, &caller))
		learn_call(history, code, caller.regs[code->arch->pc], &caller);
}

bool skid_regs__rule_out(const struct skid_history *history, const struct code *code, u64 ra,
			 const struct cfi_state *state)
{
	const struct call_regs *call = skid_history__find_call(history, code, ra);
	u32 mask;

	if (!call || !find_unchanged(code, ra, state, &mask))
		return false;

	/*
	 * A few samples are of an earlier call, whose return address this one overwrote.
	 * So it takes two thirds of them, and not all, to differ in a register.
	 */
	for (unsigned int reg = 0; reg < SKID_NR_REGS; reg++) {
		unsigned int alike = mask >> reg & 1 ? call->unchanged[reg] :
						       call->nr - call->unchanged[reg];

		if (3 * alike <= call->nr)
			return true;
	}
	return false;
}

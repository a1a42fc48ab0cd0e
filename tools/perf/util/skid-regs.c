// SPDX-License-Identifier: GPL-2.0
#include "skid-regs.h"

#include <linux/hash.h>

#include "cfi-rule.h"
#include "code-flow.h"
#include "maps.h"

#define RECENT_BITS	12

/* The registers that were the caller's own at one call: in all its samples, and in any. */
struct call_regs {
	u64 code_id, ra;
	u32 always, ever;
};

static struct call_regs *call_regs__slot(const struct code *code, u64 ra)
{
	static struct call_regs recent[1 << RECENT_BITS];

	return &recent[hash_64(ra + maps__code_id(code->maps), RECENT_BITS)];
}

static bool call_regs__is(const struct call_regs *call, const struct code *code, u64 ra)
{
	return call->ra == ra && call->code_id == maps__code_id(code->maps);
}

static bool step(const struct code *code, u64 ip, struct cfi_state *state)
{
	const struct cfi_rule *rule = code__lookup(code, ip).rule;
	u64 cfa;

	return rule && !rule->root && !cfi_rule__step(rule, state, &cfa);
}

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

void skid_regs__learn(const struct code *code, const struct cfi_state *state)
{
	struct cfi_state caller = *state;
	struct call_regs *call;
	u32 mask;
	u64 ra;

	if (!step(code, state->regs[code->arch->pc], &caller))
		return;

	ra = caller.regs[code->arch->pc];
	if (!find_unchanged(code, ra, &caller, &mask))
		return;

	call = call_regs__slot(code, ra);
	if (!call_regs__is(call, code, ra))
		*call = (struct call_regs){ maps__code_id(code->maps), ra, mask, mask };
	call->always &= mask;
	call->ever |= mask;
}

bool skid_regs__rule_out(const struct code *code, u64 ra, const struct cfi_state *state)
{
	const struct call_regs *call = call_regs__slot(code, ra);
	u32 mask;

	return call_regs__is(call, code, ra) && find_unchanged(code, ra, state, &mask) &&
	       ((call->always & ~mask) || (mask & ~call->ever));
}

// SPDX-License-Identifier: GPL-2.0
#include "skid/regs.h"

#include <stdint.h>
#include <linux/hash.h>

#include "code/flow.h"
#include "maps.h"
#include "unwind-cfi/rule.h"

#define RECENT_BITS	12
/* x86-64 numbers its general registers below this. */
#define NR_REGS		16

/* Of the @nr samples of one call, in how many each register still had the outer caller's value. */
struct call_regs {
	u64 code_id, ra;
	u8 nr, unchanged[NR_REGS];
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

static void learn_call(const struct code *code, u64 ra, const struct cfi_state *state)
{
	struct call_regs *call = call_regs__slot(code, ra);
	u32 mask;

	if (!find_unchanged(code, ra, state, &mask))
		return;

	if (!call_regs__is(call, code, ra))
		*call = (struct call_regs){ .code_id = maps__code_id(code->maps), .ra = ra };
	if (call->nr == UINT8_MAX)
		return;

	call->nr++;
	for (unsigned int reg = 0; reg < NR_REGS; reg++)
		call->unchanged[reg] += mask >> reg & 1;
}

void skid_regs__learn(const struct code *code, const struct cfi_state *state, bool at_call)
{
	u64 ip = state->regs[code->arch->pc];
	struct cfi_state caller = *state;

	if (at_call)
		learn_call(code, ip + code__insn(code, ip).len, state);
	if (step(code, ip, &caller))
		learn_call(code, caller.regs[code->arch->pc], &caller);
}

bool skid_regs__rule_out(const struct code *code, u64 ra, const struct cfi_state *state)
{
	const struct call_regs *call = call_regs__slot(code, ra);
	u32 mask;

	if (!call_regs__is(call, code, ra) || !find_unchanged(code, ra, state, &mask))
		return false;

	/* A few samples are of an earlier call, whose return address this one overwrote. */
	for (unsigned int reg = 0; reg < NR_REGS; reg++) {
		unsigned int alike = mask >> reg & 1 ? call->unchanged[reg] :
						       call->nr - call->unchanged[reg];

		if (3 * alike <= call->nr)
			return true;
	}
	return false;
}

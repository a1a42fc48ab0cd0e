// SPDX-License-Identifier: GPL-2.0
/*
 * What follows a call that does not return is unrelated code, or another
 * function. Reading on there is the main way to get a wrong frame.
 */
#include "code/callee.h"

#include <linux/kernel.h>

#include "code/track.h"

/* How many calls deep a callee is read. */
#define DEPTH_MAX	4
/* In instructions: how much of a callee is read, and how much after a call. */
#define CALLEE_STEPS	400
#define SEQUEL_STEPS	96
/* The branches of a callee that are followed. */
#define CALLEE_BLOCKS	48

/* A verdict, in the form of a pointer that is not NULL. */
#define PACKED_LEAF	4
#define PACKED_VALID	8
#define PACKED_POPS	4

static void *pack(struct code_call call)
{
	return (void *)((unsigned long)call.pops << PACKED_POPS | PACKED_VALID |
			(call.is_leaf ? PACKED_LEAF : 0) | call.fate);
}

static struct code_call unpack(const void *packed)
{
	unsigned long bits = (unsigned long)packed;

	return (struct code_call){
		.fate = bits % PACKED_LEAF,
		.is_leaf = bits & PACKED_LEAF,
		.pops = bits >> PACKED_POPS,
	};
}

/* The depth is part of the key, so that no answer depends on what was asked before. */
static u64 key_of(const struct code_callees *callees, u64 addr, int depth, bool is_site)
{
	return ((addr - callees->text->addr) * (DEPTH_MAX + 1) + depth) * 2 + is_site;
}

static struct code_call judge(struct code_callees *callees, u64 addr,
			      const struct code_effect *effect, int depth);
static struct code_call callee_of(struct code_callees *callees, const struct code_effect *effect,
				  int depth);

/* The starts of the runs of instructions in a callee, of which @done have been read. */
struct blocks {
	u64 starts[CALLEE_BLOCKS];
	unsigned int nr, done;
	bool incomplete;
};

static void blocks__add(struct blocks *blocks, u64 addr)
{
	for (unsigned int i = 0; i < blocks->nr; i++) {
		if (blocks->starts[i] == addr)
			return;
	}
	if (blocks->nr < CALLEE_BLOCKS)
		blocks->starts[blocks->nr++] = addr;
	else
		blocks->incomplete = true;
}

/* Does @effect, a jump, lead to another function, as far as can be told at once? */
static bool is_tail_call(const struct code_text *text, const struct code_effect *effect)
{
	const struct code_symbol *func = code_symbols__find(&text->funcs, effect->target);

	return effect->slot || (func && func->never_returns) ||
	       (effect->target && text->isa->stub_slot(text, effect->target));
}

/* Look for a way from @start to a return. */
static struct code_call read_callee(struct code_callees *callees, u64 start, int depth)
{
	struct blocks blocks = { .starts = { start }, .nr = 1 };
	struct code_call found = { .is_leaf = true }, call;
	struct code_effect effect;
	u64 addr = 0;

	for (int steps = 0; steps < CALLEE_STEPS; steps++) {
		bool goes_on = true;

		if (!addr && blocks.done == blocks.nr) {
			found.fate = blocks.incomplete ? CALL_MAY_RETURN : CALL_NEVER_RETURNS;
			break;
		}
		addr = addr ?: blocks.starts[blocks.done++];
		code_text__decode(callees->text, addr, &effect);

		if (effect.flow == FLOW_RETURN) {
			found.fate = CALL_RETURNS;
			found.pops = effect.pops;
			return found;
		}
		if (effect.flow == FLOW_CALL) {
			call = judge(callees, addr, &effect, depth - 1);
			found.is_leaf &= call.is_leaf;
			goes_on = call.fate != CALL_NEVER_RETURNS;
		} else if (!code_effect__is_plain(&effect)) {
			goes_on = code_effect__is_branch(&effect);
			if (is_tail_call(callees->text, &effect)) {
				call = callee_of(callees, &effect, depth - 1);
				blocks.incomplete |= call.fate != CALL_NEVER_RETURNS;
			} else if (code_text__at(callees->text, effect.target, 1)) {
				blocks__add(&blocks, effect.target);
			} else if (effect.flow != FLOW_STOP) {
				blocks.incomplete = true;
			}
		}
		addr = goes_on ? addr + effect.len : 0;
	}
	found.is_leaf &= found.fate == CALL_MAY_RETURN && !blocks.incomplete;
	return found;
}

/* What can be told of the function that @effect calls, or jumps to. */
static struct code_call callee_of(struct code_callees *callees, const struct code_effect *effect,
				  int depth)
{
	const struct code_text *text = callees->text;
	u64 target = effect->target, key;
	u64 slot = target ? text->isa->stub_slot(text, target) : effect->slot;
	const struct code_symbol *symbol = slot ? code_symbols__find(&text->slots, slot) :
						  code_symbols__find(&text->funcs, target);
	struct code_call call = { .fate = CALL_MAY_RETURN };
	const void *known;

	if (symbol && symbol->never_returns)
		return (struct code_call){ .fate = CALL_NEVER_RETURNS };

	if (slot)
		target = symbol ? symbol->target : 0;
	if (depth <= 0 || !code_text__at(text, target, 1))
		return call;

	key = key_of(callees, target, depth, /*is_site=*/false);
	known = u64_map__find(&callees->known, key);
	if (known) {
		call = unpack(known);
	} else {
		call = read_callee(callees, target, depth);
		u64_map__set(&callees->known, key, pack(call));
	}
	/* The compiler did not know who would be called. */
	call.is_leaf &= !slot;
	return call;
}

/*
 * Run @state from @addr, which follows a call, to the next call that needs an
 * aligned stack or to a return. Returns that instruction's flow, or FLOW_STOP.
 */
static enum code_flow run_sequel(struct code_callees *callees, struct code_state *state, u64 addr,
				 int depth)
{
	const struct code_isa *isa = state->isa;
	struct code_effect effect;
	struct code_call call;

	for (int steps = 0; steps < SEQUEL_STEPS; steps++) {
		code_text__decode(callees->text, addr, &effect);
		code_state__step(state, &effect, addr);

		/* This prologue takes the link register for a return address. */
		if (isa->link_register && code_state__saved(state, isa->ra))
			return FLOW_RETURN;

		if (effect.flow == FLOW_CALL) {
			call = callee_of(callees, &effect, depth);
			if (!call.is_leaf || isa->link_register)
				return FLOW_CALL;
			code_state__call(state, call.pops);
		} else if (effect.flow == FLOW_RETURN || effect.flow == FLOW_TAIL_CALL) {
			return FLOW_RETURN;
		} else if (effect.flow == FLOW_STOP || effect.flow == FLOW_INDIRECT) {
			break;
		} else if (effect.flow == FLOW_JUMP &&
			   isa->stub_slot(callees->text, effect.target)) {
			return FLOW_RETURN;
		}
		addr = effect.flow == FLOW_JUMP ? effect.target : addr + effect.len;
	}
	return FLOW_STOP;
}

static bool starts_function(const struct code_text *text, u64 addr)
{
	struct code_effect effect;

	for (int steps = 0; steps < SEQUEL_STEPS; steps++, addr += effect.len) {
		if (code_symbols__find(&text->funcs, addr))
			return true;

		code_text__decode(text, addr, &effect);
		if (effect.flow != FLOW_PADDING)
			return effect.flow == FLOW_STOP;
	}
	return false;
}

/* Correct @call by what the code at @next takes the stack to be. */
static void check_sequel(struct code_callees *callees, struct code_call *call, u64 next, int depth)
{
	const struct code_isa *isa = callees->text->isa;
	struct code_state state;
	struct code_value sp;
	enum code_flow end;
	unsigned int off_by;

	code_state__init(&state, isa);
	code_state__step(&state, &(struct code_effect){
		.nr_moves = 1, .moves = { { MOVE_SET, isa->sp, isa->sp, 0, call->pops } },
	}, next);
	end = run_sequel(callees, &state, next, depth);

	if (isa->link_register) {
		if (end == FLOW_RETURN &&
		    code_value__equal(state.regs[isa->ra], CODE_VALUE(isa->ra, 0)))
			call->fate = CALL_NEVER_RETURNS;
		return;
	}

	sp = end == FLOW_RETURN ? code_state__exit_sp(&state) : code_state__sp(&state);
	if (end == FLOW_STOP || !code_value__is_near(sp, CODE_VALUE(isa->sp, 0)))
		return;

	/* On i386, a function that returns a struct pops the pointer to it. */
	off_by = (unsigned int)-sp.offset % CODE_CALL_ALIGN;
	if (off_by == isa->word && isa->stack_args && call->fate == CALL_MAY_RETURN)
		call->pops = isa->word;
	else if (off_by)
		call->fate = CALL_NEVER_RETURNS;
}

static struct code_call judge(struct code_callees *callees, u64 addr,
			      const struct code_effect *effect, int depth)
{
	u64 key = key_of(callees, addr, depth, /*is_site=*/true), next = addr + effect->len;
	const void *known = u64_map__find(&callees->known, key);
	struct code_call call;

	if (known)
		return unpack(known);

	call = callee_of(callees, effect, depth);
	if (call.fate != CALL_NEVER_RETURNS && starts_function(callees->text, next))
		call.fate = CALL_NEVER_RETURNS;
	if (call.fate != CALL_NEVER_RETURNS && (!call.is_leaf || callees->text->isa->link_register))
		check_sequel(callees, &call, next, depth);

	u64_map__set(&callees->known, key, pack(call));
	return call;
}

struct code_call code_callees__judge(struct code_callees *callees, u64 addr,
				     const struct code_effect *effect)
{
	return judge(callees, addr, effect, DEPTH_MAX);
}

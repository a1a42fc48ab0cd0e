/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_TRACK_H
#define __PERF_CODE_TRACK_H

#include "code/effect.h"

/**
 * DOC: Tracking
 *
 * Instructions are run on values that are relative to an origin: "what RBX was
 * there", or "what SP was there, minus 24". If the origin is the function's
 * caller, the state tells where its registers are now. If it is some place in
 * the function, the state at a return tells where they were at that place.
 */

/* What a value counts from, if not from a register at the origin. */
enum code_base {
	BASE_ZERO = CODE_NR_REGS,
	/* The stack pointer, after it was aligned or moved by an unknown amount. */
	BASE_MOVED,
	BASE_UNKNOWN,
};

/**
 * struct code_value - "@base + @offset", or if @loaded, "*(@base + @slot) + @offset".
 * @offset: A constant.
 * @slot: Another. With BASE_MOVED, it tells which instruction moved the stack pointer.
 * @base: A register at the origin, or an enum code_base.
 * @loaded: The value comes from memory as it was at the origin.
 */
struct code_value {
	s32 offset, slot;
	u8 base;
	bool loaded;
};

#define CODE_VALUE(from, plus)	((struct code_value){ .base = (from), .offset = (plus) })

/* Do the two differ by a known amount? */
static inline bool code_value__is_near(struct code_value a, struct code_value b)
{
	return a.base == b.base && a.slot == b.slot && a.loaded == b.loaded &&
	       a.base != BASE_UNKNOWN;
}

static inline bool code_value__equal(struct code_value a, struct code_value b)
{
	return code_value__is_near(a, b) && a.offset == b.offset;
}

/* Are the two known to differ? */
static inline bool code_value__differs(struct code_value a, struct code_value b)
{
	return code_value__is_near(a, b) && a.offset != b.offset;
}

/* Offsets beyond a gigabyte make a value unknown, so two can be added or subtracted. */
struct code_value code_value__plus(struct code_value value, s64 offset);

/* Room for the kept registers, a copy of the return address, and a few stack pointers. */
#define CODE_CELLS_MAX	(CODE_KEPT_MAX + 4)

/**
 * struct code_state - What is known of the machine before an instruction.
 * @isa: The instruction set.
 * @compared: The register that the flags compare the stack pointer with, or CODE_REG_NONE.
 * @has_popped: An epilogue has run since the origin. What it loaded is worth a cell,
 *	since the function that a tail call leads to saves that in turn.
 * @nr_cells: The length of @cells.
 * @regs: The registers.
 * @cells: The words of the stack that hold something of the origin's.
 */
struct code_state {
	const struct code_isa *isa;
	u8 compared;
	bool has_popped;
	u8 nr_cells;
	struct code_value regs[CODE_NR_REGS];
	struct code_cell {
		struct code_value addr, value;
	} cells[CODE_CELLS_MAX];
};

/* The state at the origin. */
void code_state__init(struct code_state *state, const struct code_isa *isa);

static inline struct code_value code_state__sp(const struct code_state *state)
{
	return state->regs[state->isa->sp];
}

struct code_value code_state__load(const struct code_state *state, struct code_value addr);
void code_state__store(struct code_state *state, struct code_value addr, struct code_value value);

/* The word of the stack that holds what @reg was at the origin, or NULL. */
const struct code_cell *code_state__saved(const struct code_state *state, u8 reg);

/* Run the instruction at @addr, apart from its flow. */
void code_state__step(struct code_state *state, const struct code_effect *effect, u64 addr);

/* Learn from a branch's being @taken or not. Returns whether that set the stack pointer. */
bool code_state__branch(struct code_state *state, const struct code_effect *effect, bool taken);

/* Come back from a call that takes @pops bytes of arguments off the stack. */
void code_state__call(struct code_state *state, unsigned int pops);

/* What the stack pointer will be after a return from here, and where to. */
struct code_value code_state__exit_sp(const struct code_state *state);
struct code_value code_state__exit_address(const struct code_state *state);

/* Keep what @other, which also comes to @addr, agrees on. Returns whether anything is lost. */
bool code_state__meet(struct code_state *state, const struct code_state *other, u64 addr);

#endif /* __PERF_CODE_TRACK_H */

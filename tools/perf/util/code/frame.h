/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_FRAME_H
#define __PERF_CODE_FRAME_H

#include "code/track.h"

#define CODE_HEIGHT_UNKNOWN	(-1)

/**
 * struct code_frame - Where the caller's registers are, at one instruction.
 * @cfa_offset: The CFA, which is the caller's stack pointer, is @cfa_reg plus this.
 * @cfa_addend: If @indirect, the CFA is the word at that address, plus this.
 * @height: The CFA minus the stack pointer, or CODE_HEIGHT_UNKNOWN.
 * @slots: Where each @saved register is, from the CFA.
 * @same: The registers that hold the caller's values.
 * @saved: The registers that are on the stack. The return address is this or @same.
 * @by_reg: Those of @saved whose slots count from @cfa_reg instead. Only if @indirect.
 * @cfa_reg: See @cfa_offset.
 * @indirect: See @cfa_addend.
 * @record: The frame pointer points at the caller's, which the return address follows.
 * @from_start: The instruction belongs to a function whose start is known.
 *
 * @slots and the masks go by the index into the @kept of struct code_isa. There is
 * no padding, and what is not used is 0, so frames can be compared as bytes.
 */
struct code_frame {
	s32 cfa_offset, cfa_addend, height;
	s32 slots[CODE_KEPT_MAX];
	u16 same, saved, by_reg;
	u8 cfa_reg, indirect, record, from_start;
	u16 unused;
};

/* Indexes into @kept. */
enum { CODE_KEPT_RA, CODE_KEPT_FP };

/* The frame at the start of a function. */
void code_frame__init(struct code_frame *frame, const struct code_isa *isa);

/* Has the function put nothing on the stack? */
bool code_frame__is_empty(const struct code_frame *frame, const struct code_isa *isa);

/* The frame of a state whose origin is the caller. Returns false if that is lost. */
bool code_frame__of_state(struct code_frame *frame, const struct code_state *state);

/* The frame at the origin of a state that is about to return. Returns false if it is unclear. */
bool code_frame__of_exit(struct code_frame *frame, const struct code_state *state);

/* The reverse of code_frame__of_state(). */
void code_frame__to_state(const struct code_frame *frame, const struct code_isa *isa,
			  struct code_state *state);

/* What @frame takes for the CFA, in a state whose origin is the caller. */
struct code_value code_frame__cfa(const struct code_frame *frame, const struct code_state *state);

/* Is @cfa, in a state whose origin is the caller, known to be something else than the CFA? */
static inline bool code_state__refutes(const struct code_state *state, struct code_value cfa)
{
	return code_value__differs(cfa, CODE_VALUE(state->isa->sp, 0));
}

#endif /* __PERF_CODE_FRAME_H */

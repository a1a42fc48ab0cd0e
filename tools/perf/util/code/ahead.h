/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_AHEAD_H
#define __PERF_CODE_AHEAD_H

#include "code/frame.h"

struct code_callees;

/**
 * struct code_ahead - What the code after some place says about the frame there.
 * @frame: The frame, if @found.
 * @found: Some paths lead to a return, and they agree.
 * @is_certain: One of those passes no call that might not return.
 * @disagrees: Some paths contradict each other.
 * @gave_up: There were more paths than it could follow.
 * @has_call: A path comes to a call that needs an aligned stack, with the stack
 *	pointer at a known distance.
 * @call_offset: That distance, for the first such call.
 * @start: Could a function start at that place?
 */
struct code_ahead {
	struct code_frame frame;
	bool found, is_certain, disagrees, gave_up, has_call;
	s32 call_offset;
	enum code_start {
		/* No path leads to a call or to a jump through a pointer. */
		START_UNKNOWN,
		/* It jumps through a pointer with nothing amiss, as a case of a switch may too. */
		START_POSSIBLE,
		/* It calls or jumps with just the frame that a prologue would have made. */
		START_LIKELY,
		START_IMPOSSIBLE,
	} start;
};

/**
 * code_ahead__read - Follow the instructions from an address to the returns.
 * @ahead: The outcome.
 * @callees: The code.
 * @addr: Where to start.
 * @budget: How many instructions may be read. It is lowered by those that are.
 *
 * Jumps are followed, into cold parts and other functions too.
 */
void code_ahead__read(struct code_ahead *ahead, struct code_callees *callees, u64 addr,
		      long *budget);

#endif /* __PERF_CODE_AHEAD_H */

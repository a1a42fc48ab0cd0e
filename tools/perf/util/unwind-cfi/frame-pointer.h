/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_FRAME_POINTER_H
#define __PERF_UNWIND_CFI_FRAME_POINTER_H

#include "unwind-stack.h"

struct cfi_state;
struct code;

/**
 * unwind_fp__step - Step over a frame that has no rule, by the frame pointer.
 * @code: The process.
 * @state: The frame's state, which becomes its caller's. Where a frame record
 *	may lie anywhere in its frame, the stack pointer is only a lower bound.
 * @frame: The frame. Its CFA is set if 0 or -ERANGE is returned.
 * @by_record: Set if the frame had a record. If it is a stub that makes none, its
 *	return address was found between the stack pointer and its caller's record.
 *
 * Return: 0; -ERANGE if the record is past the dump; -EXDEV if the register points
 * away from this stack; -EINVAL if it does not look like this frame's frame pointer.
 */
int unwind_fp__step(const struct code *code, struct cfi_state *state, struct unwind_frame *frame,
		    bool *by_record);

/* Can a frame record whose return address is @ra be that of code without rules? */
bool unwind_fp__may_be_ruleless(const struct code *code, u64 ra);

#endif /* __PERF_UNWIND_CFI_FRAME_POINTER_H */

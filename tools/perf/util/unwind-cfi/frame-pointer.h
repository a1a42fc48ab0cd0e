/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_FRAME_POINTER_H
#define __PERF_UNWIND_CFI_FRAME_POINTER_H

#include "unwind-stack.h"

struct cfi_state;
struct ip_callchain;
struct maps;

/*
 * Is a return address into compiled code on top of the stack? Then the sampled
 * function may have no frame, and a step by frame pointer would skip its caller.
 */
bool unwind_fp__may_be_frameless(struct maps *maps, const struct cfi_state *state);

/**
 * unwind_fp__step - Step over a frame that has no rule by its frame pointer.
 * @maps: The process.
 * @state: The frame's state, which becomes its caller's. Where a frame record
 *	may lie anywhere in its frame, the stack pointer is only a lower bound.
 * @cfa: The end of the frame record. It is set unless -EINVAL is returned.
 *
 * Return: 0; -ERANGE if the record is past the dump; -EINVAL if the register
 * does not look like this frame's frame pointer.
 */
int unwind_fp__step(struct maps *maps, struct cfi_state *state, u64 *cfa);

/**
 * unwind_fp__continue - Go on with the kernel's chain where the dump gave out.
 * @stack: A stack that is not whole.
 * @maps: The process.
 * @top: The state of the sampled frame.
 * @last_fp: The frame pointer of the last frame of @stack.
 * @chain: The sample's callchain.
 *
 * Stops after the first function that is known to keep no frame pointer, whose
 * caller the chain skips.
 */
void unwind_fp__continue(struct unwind_stack *stack, struct maps *maps,
			 const struct cfi_state *top, u64 last_fp,
			 const struct ip_callchain *chain);

#endif /* __PERF_UNWIND_CFI_FRAME_POINTER_H */

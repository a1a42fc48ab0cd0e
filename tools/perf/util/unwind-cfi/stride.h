/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_STRIDE_H
#define __PERF_UNWIND_CFI_STRIDE_H

/*
 * Nearly every step on x86-64 is alike: the CFA is a register plus a constant, the saved
 * registers are in the dump, and the caller has been checked before. A stride takes a run
 * of those in a third of the stepper's time. It decides nothing: at any other frame it
 * stops, and leaves all as the stepper would have it there.
 */

#include "unwind-cfi/check.h"

struct cfi_state;

/* Can a stride step from a frame at @at, as far as its rule tells? */
bool cfi_lookup__is_plain(const struct cfi_lookup *at, const struct unwind_arch *arch);

/**
 * cfi__stride - Push callers for as long as the steps are plain.
 * @stack: The stack so far.
 * @code: The process.
 * @state: The state of the last frame. It is updated.
 * @last: What is known of that frame's address. Likewise.
 *
 * Return: Whether any was pushed.
 */
bool cfi__stride(struct unwind_stack *stack, const struct code *code, struct cfi_state *state,
		 struct cfi_frame *last);

#endif /* __PERF_UNWIND_CFI_STRIDE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_CHAIN_H
#define __PERF_UNWIND_CFI_CHAIN_H

#include "unwind-stack.h"

struct cfi_state;
struct perf_sample;
struct thread;

/**
 * unwind_chain__continue - Go on with the kernel's chain where the dump gave out.
 * @stack: The frames that the dump has given, and why it gave no more.
 * @thread: The sampled thread.
 * @top: The state of the sampled frame.
 * @last_fp: The frame pointer of the last frame of @stack.
 * @sample: The sample, which has a callchain.
 *
 * Stops after the first function that is known to keep no frame pointer, unless the
 * code shows the caller that the chain skips. The stop changes at a root, and at the
 * kernel's limit.
 */
void unwind_chain__continue(struct unwind_stack *stack, struct thread *thread,
			    const struct cfi_state *top, u64 last_fp,
			    const struct perf_sample *sample);

#endif /* __PERF_UNWIND_CFI_CHAIN_H */

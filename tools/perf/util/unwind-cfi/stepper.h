/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_STEPPER_H
#define __PERF_UNWIND_CFI_STEPPER_H

#include "debug.h"
#include "unwind-stack.h"

struct cfi_state;
struct maps;
struct perf_sample;
struct thread;

#ifdef HAVE_LIBDW_SUPPORT
/* The "cfi" backend of unwind__get_stack(), for x86-64, i386 and arm64. */
int cfi__get_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample);

/*
 * Hold the frames that another backend found against the stepper's. Drops those
 * that fail its checks, corrects the stop, and fills in what joining needs to know.
 */
void cfi__check_stack(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample);

/* Take a sample's registers and dump. Returns false if it cannot be stepped through. */
bool cfi_state__init(struct cfi_state *state, struct thread *thread, struct perf_sample *sample);

/**
 * cfi__unwind - Step from the last frame of a stack to its end, and set the stop.
 * @stack: The stack.
 * @maps: The process.
 * @state: The state of the last frame. It is used up.
 *
 * This is for trying a state out: the first rule that fails ends the stack.
 */
void cfi__unwind(struct unwind_stack *stack, struct maps *maps, struct cfi_state *state);
#else
static inline int cfi__get_stack(struct unwind_stack *stack __maybe_unused,
				 struct thread *thread __maybe_unused,
				 struct perf_sample *sample __maybe_unused)
{
	pr_warning_once("Error: cfi unwinding needs libdw, which is not built into perf\n");
	return 0;
}

static inline void cfi__check_stack(struct unwind_stack *stack __maybe_unused,
				    struct thread *thread __maybe_unused,
				    struct perf_sample *sample __maybe_unused)
{
}
#endif

#endif /* __PERF_UNWIND_CFI_STEPPER_H */

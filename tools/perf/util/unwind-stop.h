/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_STOP_H
#define __PERF_UNWIND_STOP_H

#include "unwind-stack.h"

struct map;
struct maps;
struct thread;

/**
 * maps__unwind_stop - Why does a stack end at an address that no rule covers?
 * @maps: The process.
 * @map: The map that holds @ip, or NULL.
 * @ip: A frame's lookup address.
 *
 * Warns, once for each, of a file that is missing.
 *
 * Return: "bad-frame" if no code is there, "no-binary" if its file is missing,
 * and otherwise "no-unwind-info".
 */
enum callchain_stop maps__unwind_stop(struct maps *maps, struct map *map, u64 ip);

/**
 * unwind_stack__settle - Finish a stack that libdw or libunwind filled.
 * @stack: The stack, with at least one user space frame.
 * @thread: The sampled thread.
 *
 * Drops the frames from the first that is not in code, and makes a stop of
 * "no-unwind-info" or "dump-end" more exact.
 */
void unwind_stack__settle(struct unwind_stack *stack, struct thread *thread);

/* Is a signal handler at @handler_sp on another stack than the code that it interrupted? */
static inline bool unwind__is_other_stack(u64 handler_sp, u64 interrupted_sp)
{
	/* The largest signal frame, with x86's AMX state, is about 12 KB. */
	return interrupted_sp - handler_sp > 16 * 1024;
}

#endif /* __PERF_UNWIND_STOP_H */

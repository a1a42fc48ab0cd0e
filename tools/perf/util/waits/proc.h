/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_PROC_H
#define __PERF_WAITS_PROC_H

/* What /proc tells of a thread that is not running. Its stack then stands still. */

#include <stddef.h>
#include <sys/types.h>

#include "waits/ledger.h"

/* Returns false if the thread has ended. */
bool proc__read_status(u32 tid, u32 *pid, enum wait_state *state);

/* The CPU that it was last on. */
u32 proc__read_cpu(u32 tid);

/* Returns zeroes if the kernel does not count that. */
struct run_delay proc__read_run_delay(u32 tid);

/* Returns 0; -EBUSY if the thread is runnable; or -EPERM without the right to trace it. */
int proc__read_user_regs(u32 tid, u64 *ip, u64 *sp);

/* Read up to @size bytes from @addr on. Returns how many there are before a page that is not. */
size_t proc__read_memory(u32 tid, u64 addr, void *buf, size_t size);

/* The end of the mapping that has @addr, or 0. This is slow. */
u64 proc__find_mapping_end(u32 tid, u64 addr);

/* Leave the thread's kernel frames in @text, by name. Only root gets any. */
void proc__read_kernel_stack(u32 tid, char *text, size_t size);

#endif /* __PERF_WAITS_PROC_H */

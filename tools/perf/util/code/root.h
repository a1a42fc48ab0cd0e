/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_ROOT_H
#define __PERF_CODE_ROOT_H

#include <stdbool.h>
#include <linux/types.h>

struct code;

/* Is @ip in the run of instructions with which the kernel starts a program? */
bool code__is_entry(const struct code *code, u64 ip);

/* Does the thread end as soon as the call before @ra returns, as in clone()? */
bool code__ends_thread(const struct code *code, u64 ra);

/*
 * Is @ra, which follows no call, an address that makecontext() or the like puts on a new
 * stack, for the coroutine's first function to return to?
 */
bool code__is_planted(const struct code *code, u64 ra);

/* Does a system call instruction end at @ip? */
bool code__follows_syscall(const struct code *code, u64 ip);

/* Does the code from @ip on come to a return within its function, as no root's does? */
bool code__comes_to_return(const struct code *code, u64 ip);

/* Has the function that starts at @func no way to return, nor to make a tail call? */
bool code__never_returns(const struct code *code, u64 func);

#endif /* __PERF_CODE_ROOT_H */

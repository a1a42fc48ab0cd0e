/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_FLOW_H
#define __PERF_CODE_FLOW_H

#include <stdbool.h>
#include <linux/types.h>

#include "unwind-cfi/lookup.h"

/**
 * DOC: Distances
 *
 * The distance between two points of a program is the number of bytes of code
 * on the shortest path from one to the other.
 */

/* No path exists. Sums of a few distances do not overflow. */
#define CODE_NEVER	(1U << 24)
/* Paths are not followed further than this. */
#define CODE_HORIZON	1024U
/* What a whole call counts for, or a jump to an address that is not known. */
#define CODE_DETOUR	32U

/**
 * struct code - The x86 code of a process, as its files have it.
 * @maps: The process.
 * @arch: Its architecture.
 */
struct code {
	struct maps *maps;
	const struct unwind_arch *arch;
};

enum code_op {
	CODE_UNREADABLE,
	CODE_PLAIN,
	CODE_PADDING,
	CODE_TRAP,
	CODE_CALL,
	CODE_JUMP,
	CODE_COND,
	CODE_RET,
};

/**
 * struct code_insn - What an instruction does to the flow of control.
 * @target: Where a direct call or jump leads; otherwise 0.
 * @op: An enum code_op.
 * @len: Its length.
 */
struct code_insn {
	u64 target;
	u8 op, len;
};

struct code_insn code__insn(const struct code *code, u64 ip);
/* The same without the cache, for a pass over a whole function. */
struct code_insn code__decode(const struct code *code, u64 ip);

#ifdef HAVE_LIBDW_SUPPORT
static inline struct cfi_lookup code__lookup(const struct code *code, u64 ip)
{
	return maps__cfi_lookup(code->maps, code->arch, ip);
}
#else
static inline struct cfi_lookup code__lookup(const struct code *code __maybe_unused,
					     u64 ip __maybe_unused)
{
	return (struct cfi_lookup){ .stop = CALLCHAIN_STOP_NO_UNWIND_INFO };
}
#endif

/* The end of the function that @at was looked up in. */
u64 cfi_lookup__func_end(const struct cfi_lookup *at);

/* Is @ip a place at which a function, having no frame left, may jump to another? */
bool code__is_frameless(const struct code *code, u64 ip);

/**
 * struct code_path - The outcome of a walk.
 * @distance: How far the goal is; CODE_NEVER if the walk did not get there.
 * @lost: How far the nearest place is at which the walk lost track: a jump
 *	through a pointer, or the horizon. CODE_NEVER if there is none.
 * @leaves: Likewise, but only of jumps that may lead to another function.
 */
struct code_path {
	unsigned int distance, lost, leaves;
};

typedef bool (*code_goal_t)(const struct code *code, u64 ip, enum code_op op, const void *arg);

/**
 * code__walk - Find the nearest instruction of some kind that the same call can reach.
 * @code: The code.
 * @from: Where to start, which is tested too.
 * @goal: Tells the instructions that are wanted.
 * @arg: Passed to @goal.
 *
 * Jumps are followed, into other functions too. Calls are stepped over.
 *
 * Return: The path.
 */
struct code_path code__walk(const struct code *code, u64 from, code_goal_t goal, const void *arg);

/* The same, cached. @goal_key stands for @goal and @arg. 0 stands for a return. */
struct code_path code__walk_cached(const struct code *code, u64 from, code_goal_t goal,
				   const void *arg, u64 goal_key);

/* A walk to the nearest return instruction. */
struct code_path code__walk_to_return(const struct code *code, u64 from);

#endif /* __PERF_CODE_FLOW_H */

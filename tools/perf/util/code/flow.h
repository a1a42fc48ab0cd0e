/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_FLOW_H
#define __PERF_CODE_FLOW_H

#include <stdbool.h>
#include <linux/types.h>

#include "unwind-cfi/lookup.h"

struct dso_image;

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
 * struct code - The code of a process, as its files have it.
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

/* What an instruction does with the stack pointer, as far as checks of rules care. */
enum code_sp {
	CODE_SP_OTHER,
	CODE_SP_LOWERED,
	CODE_SP_COPIED,
	/* From memory, or from a register other than the frame pointer. */
	CODE_SP_LOADED,
};

/**
 * struct code_insn - What an instruction does to the flow of control.
 * @target: Where a direct call or jump leads; otherwise 0.
 * @op: An enum code_op.
 * @len: Its length.
 * @sp: An enum code_sp.
 * @ends_thread: It is only found where a thread has nothing left to do: x86's
 *	hlt, or the setting up of the exit system call.
 */
struct code_insn {
	u64 target;
	u8 op, len, sp;
	bool ends_thread;
};

struct code_insn code__insn(const struct code *code, u64 ip);
/* The same without the cache, for a pass over a whole function. */
struct code_insn code__decode(const struct code *code, u64 ip);
/* The same in a file, to whose addresses loading added @bias. */
struct code_insn dso_image__decode(const struct dso_image *image, u64 bias, u64 ip);
struct code_insn x86__decode(const struct dso_image *image, u64 bias, u64 ip);
struct code_insn arm64__decode(const struct dso_image *image, u64 bias, u64 ip);

/* The file that holds @ip, or NULL, and in @bias what loading added to its addresses. */
const struct dso_image *code__image(const struct code *code, u64 ip, u64 *bias);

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

/* Does the function at @func lower the stack pointer before its first branch, and before @ip? */
bool code__opens_frame(const struct code *code, u64 func, u64 ip);

/*
 * Has the function that starts at @func moved to another stack by the time that
 * it gets to @ip? Only the short functions that do nothing else are recognised.
 */
bool code__has_left_stack(const struct code *code, u64 func, u64 ip);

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

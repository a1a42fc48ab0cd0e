/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BRANCH_HISTORY_MERGE_H
#define __PERF_BRANCH_HISTORY_MERGE_H

#include <stdbool.h>
#include <linux/types.h>

struct branch_flags;
struct unwind_frame;
struct unwind_stack;

/**
 * DOC: Branch history
 *
 * A sample's history runs backwards in time: its IP, the two ends of each branch,
 * the last branch first, and then the callers that are older than all of them.
 * A call that has not returned is both a branch and a frame, and appears once, as
 * the frame. So the stack is always a subsequence of the history.
 */

enum branch_kind {
	BRANCH_KIND_UNKNOWN,
	BRANCH_KIND_CALL,
	BRANCH_KIND_RETURN,
	BRANCH_KIND_JUMP,
	/* It came after the instant that the stack is of. */
	BRANCH_KIND_LATE,
};

/**
 * struct branch_record - A taken branch.
 * @from: Its address; 0 if that was withheld.
 * @to: Its target; likewise.
 * @flags: What the CPU says about it. May be NULL.
 * @kind: An enum branch_kind.
 * @len: The length of its instruction; 0 if that is not known.
 * @from_user: @from is in user space.
 */
struct branch_record {
	u64 from, to;
	struct branch_flags *flags;
	u8 kind, len;
	bool from_user;
};

/**
 * struct history_entry - One line of a history.
 * @frame: The frame that it is, or NULL.
 * @branch: The branch that it is an end of, or NULL.
 * @is_target: It is the end that @branch leads to.
 * @iterations: How often the loop that this branch closes ran, if more than once.
 *	Only its last iteration is listed.
 * @cycles: The cycles that all those took.
 */
struct history_entry {
	const struct unwind_frame *frame;
	const struct branch_record *branch;
	bool is_target;
	unsigned int iterations;
	u64 cycles;
};

/**
 * branch_history__merge - Merge branch records with a stack.
 * @entries: The result, the sampled IP first. It takes up to one entry for each
 *	frame and two for each branch.
 * @stack: The stack.
 * @branches: The branches, the last one first.
 * @nr: How many there are.
 * @fold_loops: Whether to list one iteration of a loop, with a count.
 *
 * Return: The number of entries, or -ENOMEM.
 */
int branch_history__merge(struct history_entry *entries, const struct unwind_stack *stack,
			  const struct branch_record *branches, unsigned int nr, bool fold_loops);

#endif /* __PERF_BRANCH_HISTORY_MERGE_H */

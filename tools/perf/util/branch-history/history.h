/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BRANCH_HISTORY_HISTORY_H
#define __PERF_BRANCH_HISTORY_HISTORY_H

#include "branch-history/merge.h"

struct callchain_cursor;
struct callchain_list;
struct option;
struct perf_sample;
struct thread;

/**
 * struct branch_history - A sample's stack and branch records, merged.
 * @entries: The history, the sampled IP first.
 * @nr: Its length.
 * @branches: What @entries point to, besides the stack.
 */
struct branch_history {
	struct history_entry *entries;
	unsigned int nr;
	struct branch_record *branches;
};

/* Is the sample to be shown with its branch history? */
bool perf_sample__shows_history(const struct perf_sample *sample);

/* Is the history to be shown as a list of functions, without lines or counts? */
bool branch_history__by_function(void);

/**
 * branch_history__init - Merge a sample's branch records with its stack.
 * @history: The result. To be passed to branch_history__exit(), even on failure.
 * @stack: The stack. If it is empty, it is given the sample's IP.
 * @thread: The sampled thread.
 * @sample: The sample.
 *
 * Return: 0 or -ENOMEM.
 */
int branch_history__init(struct branch_history *history, struct unwind_stack *stack,
			 struct thread *thread, struct perf_sample *sample);
void branch_history__exit(struct branch_history *history);

/**
 * callchain_cursor__finish_history - Prepare a history's nodes for showing.
 * @cursor: The nodes.
 *
 * By function, this drops the ends of branches that repeat their neighbour.
 * Frames stay, so recursion does too.
 *
 * Return: 0 or -ENOMEM.
 */
int callchain_cursor__finish_history(struct callchain_cursor *cursor);

/* What an entry of a call graph is: " to", " from" or a frame. NULL outside a history. */
const char *branch_history__role(const struct callchain_list *entry);

/* Parse --branch-history[=line|function] into the bool that the option points to. */
int branch_history__option(const struct option *opt, const char *arg, int unset);

#define OPT_BRANCH_HISTORY(v)							\
	OPT_CALLBACK_OPTARG(0, "branch-history", v, NULL, "line|function",	\
			    "add last branch records to call history",		\
			    branch_history__option)

#endif /* __PERF_BRANCH_HISTORY_HISTORY_H */

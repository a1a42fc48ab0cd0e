/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_PATHS_PATHS_H
#define __PERF_CALLCHAIN_PATHS_PATHS_H

#include <linux/types.h>

struct callchain_cursor;
struct callchain_root;

/**
 * DOC: Call graphs that are grown on demand
 *
 * In a cumulative report, each function of a stack has the rest of the stack in
 * its call graph. Rather than append all those tails to trees, this keeps each
 * distinct stack once, and gives each callchain_root references into it. The
 * tree is grown when it is sorted, as far as it will be shown, and is then what
 * callchain_append() would have built, but for branch statistics.
 *
 * No callchain_root may be freed while samples are still being added, nor be
 * sorted once its struct callchain_paths is gone.
 */
struct callchain_paths;

struct callchain_paths *callchain_paths__new(void);
void callchain_paths__delete(struct callchain_paths *paths);

/* Start on a sample, the whole of whose @cursor belongs in @root. */
int callchain_paths__begin(struct callchain_paths *paths, struct callchain_cursor *cursor,
			   struct callchain_root *root);

/* The frames of that cursor from number @pos on belong in @root too. */
void callchain_paths__branch(struct callchain_paths *paths, u64 pos, struct callchain_root *root);

/* Count the sample, if one was begun. */
int callchain_paths__commit(struct callchain_paths *paths, u64 period);

/* Add the references of @src to @dst, which has not been grown yet. */
int callchain_root__merge_tails(struct callchain_root *dst, struct callchain_root *src);

/**
 * callchain_root__grow - Build a tree from its references, if it has any.
 * @root: The tree. Its nodes are replaced if a limit is lower than before.
 * @min_hit: Leave out the nodes that have less than this period.
 * @min_share: And those that have less than this fraction of all siblings'.
 */
void callchain_root__grow(struct callchain_root *root, u64 min_hit, double min_share);

#endif /* __PERF_CALLCHAIN_PATHS_PATHS_H */

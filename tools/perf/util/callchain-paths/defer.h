/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_PATHS_DEFER_H
#define __PERF_CALLCHAIN_PATHS_DEFER_H

#include <stdbool.h>
#include <linux/types.h>

struct hist_entry;
struct rb_root;

/**
 * DOC: Deep call graphs
 *
 * Each of the n functions of a stack has the rest of it in its call graph, so those
 * have n * n / 2 frames in all. A deep graph is therefore sorted, and so grown, only
 * once it is to be shown.
 */

/* Sort the call graph of @he, down to nodes of @min_hit; or, if it is deep, note that limit. */
void hist_entry__sort_callchain(struct hist_entry *he, u64 min_hit);

/* Has that been put off? */
bool hist_entry__defers_callchain(struct hist_entry *he);

/* The sorted call graph of @he, which is a leaf. */
struct rb_root *hist_entry__sorted_chain(struct hist_entry *he);

/* @he has been printed. If its graph is deep, free that until it is asked for again. */
void hist_entry__shed_callchain(struct hist_entry *he);

/* As callchain__marks(). For a graph that is put off, they are those of all its stacks. */
unsigned int hist_entry__marks(struct hist_entry *he);

#endif /* __PERF_CALLCHAIN_PATHS_DEFER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_PATHS_INTERNAL_H
#define __PERF_CALLCHAIN_PATHS_INTERNAL_H

#include "callchain.h"
#include "callchain-paths/paths.h"

/* A frame, as shared by all paths. Frames that differ may still match in a graph. */
struct frame {
	u8 origin;
	/* When graphs go by function, frames that match have the same; else it is 0. */
	u32 hash;
	struct callchain_list entry;
};

struct step {
	const struct frame *frame;
	/* The graph that holds the tail from here on, if any. */
	struct callchain_root *root;
};

/* The samples that have one stack, and that feed the same graphs. */
struct path {
	u64 period;
	u32 count;
	/* Paths are numbered as they appear. */
	u32 id;
	u32 nr;
	/* Of its graph and its frames. */
	size_t hash;
	/* The marks that its frames get, as a set of callchain_origin__mark() values. */
	u8 marks;
	/* The graph that holds all of it. */
	struct callchain_root *root;
	struct step steps[];
};

struct tail {
	const struct path *path;
	u32 start;
};

struct callchain_tails {
	size_t nr, alloc;
	/* The marks of all their paths. */
	u8 marks;
	/* Sorting has been put off, and is to have this limit: see defer.h. */
	bool is_deferred;
	u64 deferred_min_hit;
	/* The limits that the tree has been grown to. */
	bool grown;
	u64 min_hit;
	double min_share;
	struct tail tails[];
};

/* Is the symbol all that a graph tells a frame by? */
static inline bool is_by_function(const struct map_symbol *ms)
{
	return ms->sym && callchain_param.key == CCKEY_FUNCTION;
}

/* Free the nodes of a tree that has tails. */
void callchain_root__shed(struct callchain_root *root);

#endif /* __PERF_CALLCHAIN_PATHS_INTERNAL_H */

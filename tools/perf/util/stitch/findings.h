/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_FINDINGS_H
#define __PERF_STITCH_FINDINGS_H

#include <stddef.h>
#include <linux/types.h>

#include "stitch/cause.h"
#include "unwind-stack.h"

struct dso;
struct hashmap;

/**
 * struct findings - A list of findings. All zeroes is an empty one.
 * @items: The findings; once sorted, with the most samples first.
 * @nr: How many there are.
 * @index: Private.
 */
struct findings {
	struct finding **items;
	size_t nr;
	struct hashmap *index;
};

/**
 * struct finding - Some samples that have something in common.
 * @stop: Their stop.
 * @cause: Why they are cut.
 * @dso: The name of the code's file.
 * @function: The name of its function.
 * @cure: What to do about them.
 * @samples: How many they are.
 * @frames: How many of their frames are concerned.
 * @calls: For a caller, from how many of its calls they come.
 * @parts: The same samples, told further apart.
 *
 * Each list says which of the first five it goes by, and the others are zero. The
 * strings are not copied.
 */
struct finding {
	enum callchain_stop stop;
	enum stack_cause cause;
	const char *dso, *function, *cure;
	u64 samples, frames, calls;
	struct findings parts;
};

/**
 * findings__add - Count some samples.
 * @findings: A list that has not been sorted.
 * @key: A finding without parts. Its counts are added to those of its like.
 *
 * Return: The list's finding, or NULL if there is no memory.
 */
struct finding *findings__add(struct findings *findings, const struct finding *key);

/* Sort a list and its parts, dropping what has fewer than @min_samples. */
void findings__sort(struct findings *findings, u64 min_samples);
/* Drop such findings from a sorted list, but not from the parts of the others. */
void findings__prune(struct findings *findings, u64 min_samples);

void findings__exit(struct findings *findings);

/* How a finding names a dso, or the dso and function of a frame. Each may be NULL. */
const char *finding__dso_name(const struct dso *dso);
const char *callchain_cursor_node__dso_name(const struct callchain_cursor_node *node);
const char *callchain_cursor_node__function(const struct callchain_cursor_node *node);

bool callchain_cursor_node__has_name(const struct callchain_cursor_node *node);

/**
 * callchain_cursor_node__is_inlined - Tell inlined frames from real ones.
 * @node: Each frame of a stack in turn, from the outermost.
 * @real: Starts as NULL. It is kept at the last frame that was not inlined.
 *
 * Return: Whether @node is inlined into its caller.
 */
bool callchain_cursor_node__is_inlined(const struct callchain_cursor_node *node,
				       const struct callchain_cursor_node **real);

#endif /* __PERF_STITCH_FINDINGS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_MARKS_H
#define __PERF_CALLCHAIN_MARKS_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

#include "unwind-stack.h"

struct callchain_cursor;
struct callchain_list;
struct callchain_node;
struct rb_root;

/**
 * DOC: Marks
 *
 * A call graph marks the frames that were not read off the sample's own stack.
 * Each run of such frames is marked where it starts and where it gives way to
 * another origin. A set of marks is a mask, with a bit for each such origin.
 */

#define CALLCHAIN_NR_MARKS	5

/* Room for the longest mark. */
#define CALLCHAIN_MARK_SIZE	64

/**
 * struct callchain_marks - Where the samples through an entry of a graph have it from.
 * @samples: How many have it from each origin that gets a mark.
 * @ends: The set of marks whose run starts or ends here in some sample.
 */
struct callchain_marks {
	u32 samples[CALLCHAIN_NR_MARKS];
	u8 ends;
};

/**
 * struct callchain_path_marks - The marks of one path, from the top of its graph.
 * @nr: The length of the path.
 * @marks: Those of each entry.
 *
 * Flat mode shows each path apart, so its entries' own counts, which include
 * other paths, will not do.
 */
struct callchain_path_marks {
	unsigned int nr;
	struct callchain_marks marks[];
};

/* The index of the mark that frames of @origin get; negative if they get none. */
static inline int callchain_origin__mark(enum callchain_origin origin)
{
	switch (origin) {
	case CALLCHAIN_ORIGIN_JOINED:
		return 0;
	case CALLCHAIN_ORIGIN_PRECISE:
		return 1;
	case CALLCHAIN_ORIGIN_REPAIRED:
		return 2;
	case CALLCHAIN_ORIGIN_LBR:
		return 3;
	case CALLCHAIN_ORIGIN_CODE:
		return 4;
	case CALLCHAIN_ORIGIN_IP:
	case CALLCHAIN_ORIGIN_CFI:
	case CALLCHAIN_ORIGIN_FP:
	case CALLCHAIN_ORIGIN_MAX:
	default:
		return -1;
	}
}

/* What the mark of @origin means, as a clause; empty if it gets none. */
const char *callchain_origin__meaning(enum callchain_origin origin);

/* Count @samples that have the entry from @origin, at an @end of a run or within one. */
static inline void callchain_marks__add(struct callchain_marks *marks,
					enum callchain_origin origin, bool end, u32 samples)
{
	int mark = callchain_origin__mark(origin);

	if (mark >= 0) {
		marks->samples[mark] += samples;
		marks->ends |= end << mark;
	}
}

static inline bool callchain_marks__has(const struct callchain_marks *marks,
					enum callchain_origin origin)
{
	int mark = callchain_origin__mark(origin);

	return mark >= 0 && marks->samples[mark];
}

void callchain_marks__add_current(struct callchain_marks *marks,
				  const struct callchain_cursor *cursor);
void callchain_marks__merge(struct callchain_marks *dst, const struct callchain_marks *src);

/* The counts for a path of @nr entries that ends in @node. NULL outside flat mode. */
struct callchain_marks *callchain_node__path_marks(struct callchain_node *node, unsigned int nr);

/* Count the whole of @cursor, whose path ends in @node. */
void callchain_node__mark_path(struct callchain_node *node, const struct callchain_cursor *cursor);
void callchain_node__merge_path_marks(struct callchain_node *dst, const struct callchain_node *src);

/**
 * callchain_node__mark - Find the mark that an entry is shown with.
 * @node: The node that holds the entry or, in flat mode, that ends its path.
 * @chain: The entry. Not used in flat mode.
 * @depth: Its index in the path. Only used in flat mode.
 * @mark: NULL, or CALLCHAIN_MARK_SIZE bytes for "" or the like of " [joined 40%]".
 *
 * Return: The set of marks that the text names.
 */
unsigned int callchain_node__mark(const struct callchain_node *node,
				  const struct callchain_list *chain, unsigned int depth,
				  char *mark);

/* The set of marks that printing a sorted call graph shows. */
unsigned int callchain__marks(const struct rb_root *sorted);

/* Explain a set of marks: in comment lines, or within one line. */
void callchain_marks__fprintf_legend(unsigned int set, FILE *fp);
void callchain_marks__scnprintf_legend(unsigned int set, char *buf, size_t size);

#endif /* __PERF_CALLCHAIN_MARKS_H */

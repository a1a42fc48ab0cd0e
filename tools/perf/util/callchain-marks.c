// SPDX-License-Identifier: GPL-2.0
/* Count the origins of the entries of a call graph, and put them into words. */
#include "callchain-marks.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "callchain-origin.h"

/* In the order of callchain_origin__mark(). */
static const struct {
	enum callchain_origin origin;
	const char *brief, *meaning;
} legends[CALLCHAIN_NR_MARKS] = {
	{ CALLCHAIN_ORIGIN_JOINED, "from another sample",
	  "this frame and its callers come from another sample of the thread" },
	{ CALLCHAIN_ORIGIN_PRECISE, "callers captured later",
	  "an exact address, but its callers were captured later and may not have called it" },
	{ CALLCHAIN_ORIGIN_REPAIRED, "skid undone",
	  "restored by undoing the skid of a precise event" },
	{ CALLCHAIN_ORIGIN_LBR, "from branch records",
	  "from branch records, as are the frames up to the next such mark" },
	{ CALLCHAIN_ORIGIN_CODE, "callee's code read",
	  "found by reading the instructions of its callee, which has no usable unwind table" },
};

const char *callchain_origin__meaning(enum callchain_origin origin)
{
	int mark = callchain_origin__mark(origin);

	return mark < 0 ? "" : legends[mark].meaning;
}

void callchain_marks__add_current(struct callchain_marks *marks,
				  const struct callchain_cursor *cursor)
{
	/* The top of a graph ends a run too, since nothing is shown above it. */
	bool ends_run = cursor->curr->seam || cursor->pos == 0;

	callchain_marks__add(marks, cursor->curr->origin, ends_run, /*samples=*/1);
}

void callchain_marks__merge(struct callchain_marks *dst, const struct callchain_marks *src)
{
	for (int i = 0; i < CALLCHAIN_NR_MARKS; i++)
		dst->samples[i] += src->samples[i];
	dst->ends |= src->ends;
}

struct callchain_marks *callchain_node__path_marks(struct callchain_node *node, unsigned int nr)
{
	struct callchain_path_marks *path = node->path_marks;

	if (callchain_param.mode != CHAIN_FLAT)
		return NULL;

	if (!path) {
		path = zalloc(sizeof(*path) + nr * sizeof(path->marks[0]));
		if (!path)
			return NULL;
		path->nr = nr;
		node->path_marks = path;
	}
	return path->marks;
}

void callchain_node__mark_path(struct callchain_node *node, const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *frame = cursor->first;

	if (callchain_param.mode != CHAIN_FLAT)
		return;

	for (u64 i = 0; i < cursor->nr; i++, frame = frame->next) {
		bool ends_run = frame->seam || i == 0;
		struct callchain_marks *marks;

		if (callchain_origin__mark(frame->origin) < 0)
			continue;
		marks = callchain_node__path_marks(node, cursor->nr);
		if (marks)
			callchain_marks__add(&marks[i], frame->origin, ends_run, /*samples=*/1);
	}
}

void callchain_node__merge_path_marks(struct callchain_node *dst, const struct callchain_node *src)
{
	const struct callchain_path_marks *path = src->path_marks;
	struct callchain_marks *marks = path ? callchain_node__path_marks(dst, path->nr) : NULL;

	for (unsigned int i = 0; marks && i < path->nr; i++)
		callchain_marks__merge(&marks[i], &path->marks[i]);
}

/* Rounded, but never to 0 or 100, which would say that none or all are marked. */
static int partial_percent(u64 part, u64 total)
{
	int percent = (part * 100 + total / 2) / total;

	return percent == 0 ? 1 : min(percent, 99);
}

static void callchain_marks__format(const struct callchain_marks *marks, u64 total, char *buf)
{
	const size_t size = CALLCHAIN_MARK_SIZE;
	size_t len = 0;

	for (int i = 0; i < CALLCHAIN_NR_MARKS; i++) {
		if (!(marks->ends & (1 << i)))
			continue;

		len += scnprintf(buf + len, size - len, "%s%s", len ? ", " : " [",
				 callchain_origin__name(legends[i].origin));
		if (marks->samples[i] >= total)
			continue;

		len += scnprintf(buf + len, size - len, " %d%%",
				 partial_percent(marks->samples[i], total));
	}
	scnprintf(buf + len, size - len, "]");
}

unsigned int callchain_node__mark(const struct callchain_node *node,
				  const struct callchain_list *chain, unsigned int depth,
				  char *mark)
{
	const struct callchain_marks *marks;
	u64 total = node->count;

	if (mark)
		*mark = '\0';
	if (callchain_param.hide_origins || callchain_param.mode == CHAIN_FOLDED)
		return 0;

	if (callchain_param.mode != CHAIN_FLAT) {
		marks = &chain->marks;
		total += node->children_count;
	} else if (node->path_marks && depth < node->path_marks->nr) {
		marks = &node->path_marks->marks[depth];
	} else {
		return 0;
	}

	if (mark && marks->ends)
		callchain_marks__format(marks, total, mark);
	return marks->ends;
}

unsigned int callchain__marks(const struct rb_root *sorted)
{
	unsigned int set = 0, printed = 0;

	for (struct rb_node *nd = rb_first(sorted); nd; nd = rb_next(nd)) {
		const struct callchain_node *node = rb_entry(nd, struct callchain_node, rb_node);
		const struct callchain_list *chain;

		if (callchain_param.mode == CHAIN_FLAT) {
			for (unsigned int i = 0; node->path_marks && i < node->path_marks->nr; i++)
				set |= callchain_node__mark(node, /*chain=*/NULL, i, /*mark=*/NULL);
		} else {
			list_for_each_entry(chain, &node->val, list)
				set |= callchain_node__mark(node, chain, /*depth=*/0,
							    /*mark=*/NULL);
			set |= callchain__marks(&node->rb_root);
		}
		if (++printed == callchain_param.print_limit)
			break;
	}
	return set;
}

#define HISTORY_LEGEND	"a recent branch, not a caller"

/* Under --branch-history, the mark of branch records means something else. */
static bool is_history(int mark)
{
	return legends[mark].origin == CALLCHAIN_ORIGIN_LBR && callchain_param.branch_callstack;
}

void callchain_marks__fprintf_legend(unsigned int set, FILE *fp)
{
	if (!set)
		return;

	fputs("# Marks in call graphs (a percentage is the share of that frame's samples):\n", fp);
	for (int i = 0; i < CALLCHAIN_NR_MARKS; i++) {
		if (set & (1 << i))
			fprintf(fp, "#   [%s] %s\n", callchain_origin__name(legends[i].origin),
				is_history(i) ? HISTORY_LEGEND : legends[i].meaning);
	}
	fputs("#\n", fp);
}

void callchain_marks__scnprintf_legend(unsigned int set, char *buf, size_t size)
{
	size_t len = 0;

	*buf = '\0';
	for (int i = 0; i < CALLCHAIN_NR_MARKS; i++) {
		if (set & (1 << i))
			len += scnprintf(buf + len, size - len, "[%s] %s; ",
					 callchain_origin__name(legends[i].origin),
					 is_history(i) ? HISTORY_LEGEND : legends[i].brief);
	}
}

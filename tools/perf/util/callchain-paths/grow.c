// SPDX-License-Identifier: GPL-2.0
/* Grow a call graph from the tails of stacks. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain-paths/internal.h"
#include "debug.h"
#include "symbol.h"

/* How many frames of each tail are compared before the next tail gets its turn. */
#define WINDOW_FRAMES	16U

/*
 * A tail, while a tree is grown from it. Sorting looks at each many times, so it
 * has at hand what would cost three cache misses to look up.
 */
struct shoot {
	const struct path *path;
	u32 start;
	/* The frame that it is being sorted by, and that frame's hash. */
	u32 hash;
	const struct frame *frame;
	u64 period;
};

/* Tails that agree in their first @depth frames. */
struct group {
	struct shoot *shoots;
	size_t nr;
	u32 depth;
};

static u32 shoot__len(const struct shoot *shoot)
{
	return shoot->path->nr - shoot->start;
}

static const struct frame *shoot__frame(const struct shoot *shoot, u32 depth)
{
	return shoot->path->steps[shoot->start + depth].frame;
}

/* Does a run of frames of one origin start or end at @depth? The tail's own end does not count. */
static bool shoot__ends_run(const struct shoot *shoot, u32 depth)
{
	u8 origin = shoot__frame(shoot, depth)->origin;

	if (depth == 0 || shoot__frame(shoot, depth - 1)->origin != origin)
		return true;
	return depth + 1 < shoot__len(shoot) && shoot__frame(shoot, depth + 1)->origin != origin;
}

/* Add to @marks[0..@nr) the origins of the frames from @depth on. */
static void shoot__mark(const struct shoot *shoot, u32 depth, u32 nr, struct callchain_marks *marks)
{
	if (!shoot->path->marks)
		return;

	for (u32 i = depth; i < depth + nr; i++) {
		u8 origin = shoot__frame(shoot, i)->origin;

		if (callchain_origin__mark(origin) < 0)
			continue;
		callchain_marks__add(&marks[i - depth], origin, shoot__ends_run(shoot, i),
				     shoot->path->count);
	}
}

static int frame__cmp(const struct frame *a, const struct frame *b)
{
	return a == b ? 0 : callchain_list__cmp(&a->entry, &b->entry);
}

/*
 * An inlined f() matches every frame that is called f, though the static f() of
 * two files do not match each other. Sorting by name first brings all of them
 * together, whatever lies between their addresses.
 */
static int shoot__cmp_name(const struct shoot *a, const struct shoot *b)
{
	const struct symbol *left, *right;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	if (a->frame == b->frame || callchain_param.key != CCKEY_FUNCTION)
		return 0;

	left = a->frame->entry.ms.sym;
	right = b->frame->entry.ms.sym;
	return left && right ? strcmp(left->name, right->name) : !!left - !!right;
}

static void shoot__swap(struct shoot *a, struct shoot *b)
{
	struct shoot tmp = *a;

	*a = *b;
	*b = tmp;
}

static u64 group__period(struct group group)
{
	u64 period = 0;

	for (size_t i = 0; i < group.nr; i++)
		period += group.shoots[i].period;
	return period;
}

/* The tail that came first, whose frames stand for the group. */
static const struct shoot *group__first(struct group group)
{
	const struct shoot *first = group.shoots;

	for (size_t i = 1; i < group.nr; i++) {
		if (group.shoots[i].path->id < first->path->id)
			first = &group.shoots[i];
	}
	return first;
}

/* The depth at which a tail ends, or differs from @first. The next frame is known to match. */
static u32 group__fork(struct group group, const struct shoot *first)
{
	for (u32 from = group.depth + 1; ; from += WINDOW_FRAMES) {
		u32 to = min(from + WINDOW_FRAMES, shoot__len(first));

		for (size_t i = 0; i < group.nr && to > from; i++) {
			const struct shoot *shoot = &group.shoots[i];
			u32 depth = from;

			while (depth < min(to, shoot__len(shoot)) &&
			       !frame__cmp(shoot__frame(first, depth), shoot__frame(shoot, depth)))
				depth++;
			to = depth;
		}
		if (to < from + WINDOW_FRAMES)
			return to;
	}
}

static int grow_children(struct callchain_node *node, struct group group,
			 const struct callchain_tails *limits);

static struct callchain_list *callchain_node__first(struct callchain_node *node)
{
	return list_first_entry(&node->val, struct callchain_list, list);
}

/* Give @node the frames of @first from the group's depth to @fork. */
static int fill_node(struct callchain_node *node, struct group group, const struct shoot *first,
		     u32 fork)
{
	u32 nr = fork - group.depth;
	struct callchain_marks *marks = calloc(nr, sizeof(*marks));

	if (!marks)
		return -ENOMEM;

	for (size_t i = 0; i < group.nr; i++)
		shoot__mark(&group.shoots[i], group.depth, nr, marks);

	for (; node->val_nr < nr; node->val_nr++) {
		const struct frame *frame = shoot__frame(first, group.depth + node->val_nr);
		struct callchain_list *entry = memdup(&frame->entry, sizeof(*entry));
		struct map_symbol ms = frame->entry.ms;

		if (!entry)
			break;
		map_symbol__copy(&entry->ms, &ms);
		entry->marks = marks[node->val_nr];
		list_add_tail(&entry->list, &node->val);
	}
	free(marks);
	return node->val_nr < nr ? -ENOMEM : 0;
}

/* Make a child of @parent from tails whose next frames match. */
static int grow_child(struct callchain_node *parent, struct group group,
		      const struct callchain_tails *limits)
{
	struct callchain_node *node = zalloc(sizeof(*node));
	const struct shoot *first = group__first(group);
	u32 fork = group__fork(group, first);
	struct rb_node **link = &parent->rb_root_in.rb_node, *above = NULL;

	if (!node)
		return -ENOMEM;

	node->parent = parent;
	INIT_LIST_HEAD(&node->val);
	INIT_LIST_HEAD(&node->parent_val);
	if (fill_node(node, group, first, fork)) {
		free_callchain_node(node);
		free(node);
		return -ENOMEM;
	}

	/* The order of this tree decides between children of equal period. */
	while (*link) {
		struct callchain_node *sibling = rb_entry(*link, struct callchain_node, rb_node_in);

		above = *link;
		if (callchain_list__cmp(callchain_node__first(sibling),
					callchain_node__first(node)) < 0)
			link = &above->rb_left;
		else
			link = &above->rb_right;
	}
	rb_link_node(&node->rb_node_in, above, link);
	rb_insert_color(&node->rb_node_in, &parent->rb_root_in);

	group.depth = fork;
	return grow_children(node, group, limits);
}

static bool group__has_inlined(struct group group)
{
	for (size_t i = 0; i < group.nr; i++) {
		const struct map_symbol *ms = &group.shoots[i].frame->entry.ms;

		if (is_by_function(ms) && symbol__inlined(ms->sym))
			return true;
	}
	return false;
}

/*
 * Make a child of each set of tails whose next frames match, and that has @min_hit.
 * This is a quicksort that leaves the parts that are too light unsorted.
 */
static int grow_parts(struct callchain_node *parent, struct group group, bool by_name,
		      u64 min_hit, const struct callchain_tails *limits)
{
	while (group.nr && group__period(group) >= min_hit) {
		const struct shoot pivot = group.shoots[group.nr / 2];
		struct group below, equal, above;
		size_t low = 0, high = group.nr;
		int err;

		for (size_t i = 0; i < high;) {
			int cmp = by_name ? shoot__cmp_name(&group.shoots[i], &pivot) :
					    frame__cmp(group.shoots[i].frame, pivot.frame);

			if (cmp < 0)
				shoot__swap(&group.shoots[low++], &group.shoots[i++]);
			else if (cmp > 0)
				shoot__swap(&group.shoots[--high], &group.shoots[i]);
			else
				i++;
		}
		below = (struct group){ group.shoots, low, group.depth };
		equal = (struct group){ group.shoots + low, high - low, group.depth };
		above = (struct group){ group.shoots + high, group.nr - high, group.depth };

		if (group__period(equal) < min_hit)
			err = 0;
		else if (by_name && !group__has_inlined(equal))
			err = grow_parts(parent, equal, /*by_name=*/false, min_hit, limits);
		else
			err = grow_child(parent, equal, limits);
		if (err)
			return err;

		/* Recursing into the smaller part, and looping on the larger, bounds the depth. */
		if (below.nr < above.nr) {
			err = grow_parts(parent, below, by_name, min_hit, limits);
			group = above;
		} else {
			err = grow_parts(parent, above, by_name, min_hit, limits);
			group = below;
		}
		if (err)
			return err;
	}
	return 0;
}

/* Count the tails, all of which pass through @node, and grow it from those that go on. */
static int grow_children(struct callchain_node *node, struct group group,
			 const struct callchain_tails *limits)
{
	size_t going_on = 0;
	u64 min_hit;

	for (size_t i = 0; i < group.nr; i++) {
		struct shoot *shoot = &group.shoots[i];
		struct callchain_marks *marks;

		if (shoot__len(shoot) > group.depth) {
			shoot->frame = shoot__frame(shoot, group.depth);
			shoot->hash = shoot->frame->hash;
			node->children_hit += shoot->period;
			node->children_count += shoot->path->count;
			shoot__swap(&group.shoots[going_on++], shoot);
			continue;
		}
		node->hit += shoot->period;
		node->count += shoot->path->count;
		marks = shoot->path->marks ? callchain_node__path_marks(node, group.depth) : NULL;
		if (marks)
			shoot__mark(shoot, 0, group.depth, marks);
	}
	group.nr = going_on;

	min_hit = ceil(node->children_hit * limits->min_share);
	return grow_parts(node, group, /*by_name=*/true, max(min_hit, limits->min_hit), limits);
}

void callchain_root__shed(struct callchain_root *root)
{
	free_callchain_node(&root->node);
	root->node.rb_root = RB_ROOT;
	root->node.children_hit = 0;
	root->node.children_count = 0;
	root->tails->grown = false;
}

void callchain_root__grow(struct callchain_root *root, u64 min_hit, double min_share)
{
	struct callchain_tails *tails = root->tails;
	struct shoot *shoots;

	if (!tails)
		return;
	/* Higher limits show a part of what is there already. */
	if (tails->grown && min_hit >= tails->min_hit && min_share >= tails->min_share)
		return;

	callchain_root__shed(root);
	tails->grown = true;
	tails->min_hit = min_hit;
	tails->min_share = min_share;

	shoots = reallocarray(NULL, tails->nr, sizeof(*shoots));
	for (size_t i = 0; shoots && i < tails->nr; i++) {
		const struct tail *tail = &tails->tails[i];

		shoots[i] = (struct shoot){ tail->path, tail->start, .period = tail->path->period };
	}
	if (!shoots || grow_children(&root->node, (struct group){ shoots, tails->nr, 0 }, tails))
		pr_err("Not enough memory for all of a call graph\n");
	free(shoots);
}

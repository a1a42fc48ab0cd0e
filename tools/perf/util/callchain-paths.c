// SPDX-License-Identifier: GPL-2.0
/* Keep each distinct stack once, and grow call graphs from the tails of stacks. */
#include "callchain-paths.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "debug.h"
#include "hashmap.h"
#include "map.h"
#include "symbol.h"

/* How many frames of each tail are compared before the next tail gets its turn. */
#define WINDOW_FRAMES	16U

/* A frame, as shared by all paths. Frames that differ may still match in a graph. */
struct frame {
	u8 origin;
	/* Shared by frames of one name when graphs go by function; else 0. */
	size_t name_hash;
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
	/* Does any frame get a mark? */
	bool marked;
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
	/* The limits that the tree has been grown to. */
	bool grown;
	u64 min_hit;
	double min_share;
	struct tail tails[];
};

struct callchain_paths {
	struct hashmap frames, paths;
	/* The sample that is being added; it has no steps between samples. */
	struct path *next;
	u32 next_alloc;
};

static size_t hash_mix(size_t hash, u64 value)
{
	/* A product is well mixed only in its high bits, so fold those down first. */
	return ((u64)hash ^ ((u64)hash >> 29) ^ value) * GOLDEN_RATIO_64;
}

static const struct dso *frame__dso(const struct frame *frame)
{
	return frame->entry.ms.map ? map__dso(frame->entry.ms.map) : NULL;
}

/* Is the symbol all that a graph tells this frame by? */
static bool frame__by_function(const struct frame *frame)
{
	return frame->entry.ms.sym && callchain_param.key == CCKEY_FUNCTION;
}

static size_t frame__hash(long key, void *ctx __maybe_unused)
{
	const struct frame *frame = (void *)key;

	return hash_mix((uintptr_t)frame->entry.ms.sym + frame->origin,
			frame__by_function(frame) ? 0 : frame->entry.ip);
}

static bool frame__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct frame *a = (void *)key1, *b = (void *)key2;

	if (a->entry.ms.sym != b->entry.ms.sym || a->origin != b->origin)
		return false;
	return frame__by_function(a) ||
	       (a->entry.ip == b->entry.ip && a->entry.srcline == b->entry.srcline &&
		frame__dso(a) == frame__dso(b));
}

static size_t path__hash(long key, void *ctx __maybe_unused)
{
	const struct path *path = (void *)key;
	size_t hash = (uintptr_t)path->root;

	for (u32 i = 0; i < path->nr; i++)
		hash = hash_mix(hash, (uintptr_t)path->steps[i].frame);
	return hash;
}

static bool path__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct path *a = (void *)key1, *b = (void *)key2;

	return a->root == b->root && a->nr == b->nr &&
	       !memcmp(a->steps, b->steps, a->nr * sizeof(a->steps[0]));
}

static size_t path__size(u32 nr)
{
	return sizeof(struct path) + nr * sizeof(struct step);
}

struct callchain_paths *callchain_paths__new(void)
{
	struct callchain_paths *paths = zalloc(sizeof(*paths));

	if (paths) {
		hashmap__init(&paths->frames, frame__hash, frame__equal, /*ctx=*/NULL);
		hashmap__init(&paths->paths, path__hash, path__equal, /*ctx=*/NULL);
	}
	return paths;
}

static void frame__delete(struct frame *frame)
{
	map_symbol__exit(&frame->entry.ms);
	free(frame);
}

void callchain_paths__delete(struct callchain_paths *paths)
{
	struct hashmap_entry *cur;
	size_t bucket;

	if (!paths)
		return;

	hashmap__for_each_entry((&paths->frames), cur, bucket)
		frame__delete(cur->pvalue);
	hashmap__for_each_entry((&paths->paths), cur, bucket)
		free(cur->pvalue);
	hashmap__clear(&paths->frames);
	hashmap__clear(&paths->paths);
	free(paths->next);
	free(paths);
}

static const struct frame *callchain_paths__findnew_frame(struct callchain_paths *paths,
							  struct callchain_cursor_node *node)
{
	struct frame *frame, key = {
		.origin = node->origin,
		.entry = { .ip = node->ip, .ms = node->ms, .srcline = node->srcline },
	};

	if (hashmap__find(&paths->frames, &key, &frame))
		return frame;

	frame = memdup(&key, sizeof(key));
	if (!frame)
		return NULL;

	map_symbol__copy(&frame->entry.ms, &node->ms);
	if (frame__by_function(frame))
		frame->name_hash = str_hash(node->ms.sym->name);

	if (hashmap__add(&paths->frames, frame, frame)) {
		frame__delete(frame);
		return NULL;
	}
	return frame;
}

int callchain_paths__begin(struct callchain_paths *paths, struct callchain_cursor *cursor,
			   struct callchain_root *root)
{
	struct callchain_cursor_node *node = cursor->first;
	struct path *path = paths->next;

	if (!path || cursor->nr > paths->next_alloc) {
		path = realloc(path, path__size(cursor->nr));
		if (!path)
			return -ENOMEM;
		paths->next = path;
		paths->next_alloc = cursor->nr;
	}
	*path = (struct path){ .id = hashmap__size(&paths->paths), .root = root };

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		path->steps[i] = (struct step){ callchain_paths__findnew_frame(paths, node), NULL };
		if (!path->steps[i].frame)
			return -ENOMEM;
		path->marked |= callchain_origin__mark(node->origin) >= 0;
	}
	path->nr = cursor->nr;
	return 0;
}

void callchain_paths__branch(struct callchain_paths *paths, u64 pos, struct callchain_root *root)
{
	if (paths->next && pos < paths->next->nr)
		paths->next->steps[pos].root = root;
}

static int callchain_root__add_tail(struct callchain_root *root, const struct path *path, u32 start)
{
	struct callchain_tails *tails = root->tails;

	if (!tails || tails->nr == tails->alloc) {
		size_t alloc = tails ? tails->alloc * 3 / 2 + 1 : 1;

		tails = realloc(tails, sizeof(*tails) + alloc * sizeof(tails->tails[0]));
		if (!tails)
			return -ENOMEM;
		if (!root->tails)
			memset(tails, 0, sizeof(*tails));
		tails->alloc = alloc;
		root->tails = tails;
	}
	tails->tails[tails->nr++] = (struct tail){ path, start };
	root->max_depth = max_t(u64, root->max_depth, path->nr - start);
	return 0;
}

static struct path *callchain_paths__add(struct callchain_paths *paths, const struct path *key)
{
	struct path *path = memdup(key, path__size(key->nr));

	if (!path || hashmap__add(&paths->paths, path, path)) {
		free(path);
		return NULL;
	}
	if (callchain_root__add_tail(path->root, path, 0))
		return NULL;

	for (u32 i = 0; i < path->nr; i++) {
		if (path->steps[i].root && callchain_root__add_tail(path->steps[i].root, path, i))
			return NULL;
	}
	return path;
}

int callchain_paths__commit(struct callchain_paths *paths, u64 period)
{
	struct path *path;

	if (!paths->next || !paths->next->nr)
		return 0;

	if (!hashmap__find(&paths->paths, paths->next, &path))
		path = callchain_paths__add(paths, paths->next);
	paths->next->nr = 0;
	if (!path)
		return -ENOMEM;

	path->period += period;
	path->count++;
	return 0;
}

int callchain_root__merge_tails(struct callchain_root *dst, struct callchain_root *src)
{
	for (size_t i = 0; src->tails && i < src->tails->nr; i++) {
		const struct tail *tail = &src->tails->tails[i];

		if (callchain_root__add_tail(dst, tail->path, tail->start))
			return -ENOMEM;
	}
	return 0;
}

/* Tails that agree in their first @depth frames. */
struct group {
	struct tail *tails;
	size_t nr;
	u32 depth;
};

static u32 tail__len(const struct tail *tail)
{
	return tail->path->nr - tail->start;
}

static const struct frame *tail__frame(const struct tail *tail, u32 depth)
{
	return tail->path->steps[tail->start + depth].frame;
}

/* Does a run of frames of one origin start or end at @depth? The tail's own end does not count. */
static bool tail__ends_run(const struct tail *tail, u32 depth)
{
	u8 origin = tail__frame(tail, depth)->origin;

	if (depth == 0 || tail__frame(tail, depth - 1)->origin != origin)
		return true;
	return depth + 1 < tail__len(tail) && tail__frame(tail, depth + 1)->origin != origin;
}

/* Add to @marks[0..@nr) the origins of the frames from @depth on. */
static void tail__mark(const struct tail *tail, u32 depth, u32 nr, struct callchain_marks *marks)
{
	if (!tail->path->marked)
		return;

	for (u32 i = depth; i < depth + nr; i++) {
		u8 origin = tail__frame(tail, i)->origin;

		if (callchain_origin__mark(origin) < 0)
			continue;
		callchain_marks__add(&marks[i - depth], origin, tail__ends_run(tail, i),
				     tail->path->count);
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
static int frame__cmp_name(const struct frame *a, const struct frame *b)
{
	if (a->name_hash != b->name_hash)
		return a->name_hash < b->name_hash ? -1 : 1;
	if (a == b || !a->name_hash)
		return 0;
	return strcmp(a->entry.ms.sym->name, b->entry.ms.sym->name);
}

static void tail__swap(struct tail *a, struct tail *b)
{
	struct tail tmp = *a;

	*a = *b;
	*b = tmp;
}

static u64 group__period(struct group group)
{
	u64 period = 0;

	for (size_t i = 0; i < group.nr; i++)
		period += group.tails[i].path->period;
	return period;
}

/* The tail that came first, whose frames stand for the group. */
static const struct tail *group__first(struct group group)
{
	const struct tail *first = group.tails;

	for (size_t i = 1; i < group.nr; i++) {
		if (group.tails[i].path->id < first->path->id)
			first = &group.tails[i];
	}
	return first;
}

/* The depth at which a tail ends, or differs from @first. The next frame is known to match. */
static u32 group__fork(struct group group, const struct tail *first)
{
	for (u32 from = group.depth + 1; ; from += WINDOW_FRAMES) {
		u32 to = min(from + WINDOW_FRAMES, tail__len(first));

		for (size_t i = 0; i < group.nr && to > from; i++) {
			const struct tail *tail = &group.tails[i];
			u32 depth = from;

			while (depth < min(to, tail__len(tail)) &&
			       !frame__cmp(tail__frame(first, depth), tail__frame(tail, depth)))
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
static int fill_node(struct callchain_node *node, struct group group, const struct tail *first,
		     u32 fork)
{
	u32 nr = fork - group.depth;
	struct callchain_marks *marks = calloc(nr, sizeof(*marks));

	if (!marks)
		return -ENOMEM;

	for (size_t i = 0; i < group.nr; i++)
		tail__mark(&group.tails[i], group.depth, nr, marks);

	for (; node->val_nr < nr; node->val_nr++) {
		const struct frame *frame = tail__frame(first, group.depth + node->val_nr);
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
	const struct tail *first = group__first(group);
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
		const struct frame *frame = tail__frame(&group.tails[i], group.depth);

		if (frame__by_function(frame) && symbol__inlined(frame->entry.ms.sym))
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
		const struct frame *pivot = tail__frame(&group.tails[group.nr / 2], group.depth);
		struct group below, equal, above;
		size_t low = 0, high = group.nr;
		int err = 0;

		for (size_t i = 0; i < high;) {
			const struct frame *frame = tail__frame(&group.tails[i], group.depth);
			int cmp = by_name ? frame__cmp_name(frame, pivot) :
					    frame__cmp(frame, pivot);

			if (cmp < 0)
				tail__swap(&group.tails[low++], &group.tails[i++]);
			else if (cmp > 0)
				tail__swap(&group.tails[--high], &group.tails[i]);
			else
				i++;
		}
		below = (struct group){ group.tails, low, group.depth };
		equal = (struct group){ group.tails + low, high - low, group.depth };
		above = (struct group){ group.tails + high, group.nr - high, group.depth };

		if (by_name && !group__has_inlined(equal))
			err = grow_parts(parent, equal, /*by_name=*/false, min_hit, limits);
		else if (group__period(equal) >= min_hit)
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
		struct tail *tail = &group.tails[i];
		struct callchain_marks *marks;

		if (tail__len(tail) > group.depth) {
			node->children_hit += tail->path->period;
			node->children_count += tail->path->count;
			tail__swap(&group.tails[going_on++], tail);
			continue;
		}
		node->hit += tail->path->period;
		node->count += tail->path->count;
		marks = tail->path->marked ? callchain_node__path_marks(node, group.depth) : NULL;
		if (marks)
			tail__mark(tail, 0, group.depth, marks);
	}
	group.nr = going_on;

	min_hit = ceil(node->children_hit * limits->min_share);
	return grow_parts(node, group, /*by_name=*/true, max(min_hit, limits->min_hit), limits);
}

void callchain_root__grow(struct callchain_root *root, u64 min_hit, double min_share)
{
	struct callchain_tails *tails = root->tails;

	if (!tails)
		return;
	/* Higher limits show a part of what is there already. */
	if (tails->grown && min_hit >= tails->min_hit && min_share >= tails->min_share)
		return;

	free_callchain_node(&root->node);
	root->node.children_hit = 0;
	root->node.children_count = 0;

	tails->grown = true;
	tails->min_hit = min_hit;
	tails->min_share = min_share;
	if (grow_children(&root->node, (struct group){ tails->tails, tails->nr, 0 }, tails))
		pr_err("Not enough memory for all of a call graph\n");
}

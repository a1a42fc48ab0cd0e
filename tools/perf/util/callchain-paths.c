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
#include "u64-map.h"

/* How many frames of each tail are compared before the next tail gets its turn. */
#define WINDOW_FRAMES	16U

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
	struct u64_map frames;
	struct hashmap paths;
	/* The sample that is being added; it has no steps between samples. */
	struct path *next;
	u32 next_alloc;
};

static size_t hash_mix(size_t hash, u64 value)
{
	/* A product is well mixed only in its high bits, so fold those down first. */
	return ((u64)hash ^ ((u64)hash >> 29) ^ value) * GOLDEN_RATIO_64;
}

/* Is the symbol all that a graph tells a frame by? */
static bool is_by_function(const struct map_symbol *ms)
{
	return ms->sym && callchain_param.key == CCKEY_FUNCTION;
}

static u64 frame_key(const struct callchain_cursor_node *node)
{
	/* A pointer leaves room for the origin. */
	u64 key = (u64)(uintptr_t)node->ms.sym * CALLCHAIN_ORIGIN_MAX + node->origin;
	const struct dso *dso;

	if (is_by_function(&node->ms))
		return key;

	dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	key = u64_map__key(u64_map__key(key, (uintptr_t)dso), (uintptr_t)node->srcline);
	return u64_map__key(key, node->ip);
}

static size_t path__hash(long key, void *ctx __maybe_unused)
{
	return ((const struct path *)key)->hash;
}

static bool path__equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct path *a = (void *)key1, *b = (void *)key2;

	return a->hash == b->hash && a->root == b->root && a->nr == b->nr &&
	       !memcmp(a->steps, b->steps, a->nr * sizeof(a->steps[0]));
}

static size_t path__size(u32 nr)
{
	return sizeof(struct path) + nr * sizeof(struct step);
}

struct callchain_paths *callchain_paths__new(void)
{
	struct callchain_paths *paths = zalloc(sizeof(*paths));

	if (paths)
		hashmap__init(&paths->paths, path__hash, path__equal, /*ctx=*/NULL);
	return paths;
}

static void frame__delete(struct frame *frame)
{
	map_symbol__exit(&frame->entry.ms);
	free(frame);
}

void callchain_paths__delete(struct callchain_paths *paths)
{
	struct u64_map_slot *slot;
	struct hashmap_entry *cur;
	size_t bucket;

	if (!paths)
		return;

	u64_map__for_each(&paths->frames, slot)
		frame__delete(slot->value);
	hashmap__for_each_entry((&paths->paths), cur, bucket)
		free(cur->pvalue);
	u64_map__exit(&paths->frames);
	hashmap__clear(&paths->paths);
	free(paths->next);
	free(paths);
}

static const struct frame *callchain_paths__findnew_frame(struct callchain_paths *paths,
							  struct callchain_cursor_node *node)
{
	u64 key = frame_key(node);
	struct frame *frame = u64_map__find(&paths->frames, key);

	if (frame)
		return frame;

	frame = u64_map__add_zeroed(&paths->frames, key, sizeof(*frame));
	if (!frame)
		return NULL;

	frame->origin = node->origin;
	frame->entry.ip = node->ip;
	frame->entry.srcline = node->srcline;
	map_symbol__copy(&frame->entry.ms, &node->ms);
	if (callchain_param.key == CCKEY_FUNCTION)
		frame->hash = hash_64(node->ms.sym ? str_hash(node->ms.sym->name) : node->ip, 32);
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
	*path = (struct path){
		.id = hashmap__size(&paths->paths),
		.hash = (uintptr_t)root,
		.root = root,
	};

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		path->steps[i] = (struct step){ callchain_paths__findnew_frame(paths, node), NULL };
		if (!path->steps[i].frame)
			return -ENOMEM;
		path->hash = hash_mix(path->hash, (uintptr_t)path->steps[i].frame);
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
	if (!shoot->path->marked)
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
		marks = shoot->path->marked ? callchain_node__path_marks(node, group.depth) : NULL;
		if (marks)
			shoot__mark(shoot, 0, group.depth, marks);
	}
	group.nr = going_on;

	min_hit = ceil(node->children_hit * limits->min_share);
	return grow_parts(node, group, /*by_name=*/true, max(min_hit, limits->min_hit), limits);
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

	free_callchain_node(&root->node);
	root->node.children_hit = 0;
	root->node.children_count = 0;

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

// SPDX-License-Identifier: GPL-2.0
/* Keep each distinct stack once, and give call graphs references to the tails of stacks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain-paths/internal.h"
#include "hashmap.h"
#include "map.h"
#include "symbol.h"
#include "u64-map.h"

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
		int mark = callchain_origin__mark(node->origin);

		path->steps[i] = (struct step){ callchain_paths__findnew_frame(paths, node), NULL };
		if (!path->steps[i].frame)
			return -ENOMEM;
		path->hash = hash_mix(path->hash, (uintptr_t)path->steps[i].frame);
		if (mark >= 0)
			path->marks |= 1 << mark;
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
	tails->marks |= path->marks;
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

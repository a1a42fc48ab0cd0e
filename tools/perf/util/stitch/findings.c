// SPDX-License-Identifier: GPL-2.0
/* Counts of samples by what they have in common. */
#include "stitch/findings.h"

#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "callchain.h"
#include "dso.h"
#include "hashmap.h"
#include "map.h"
#include "symbol.h"

#define UNKNOWN	"[unknown]"

static int finding__cmp_key(const struct finding *a, const struct finding *b)
{
	if (a->stop != b->stop)
		return a->stop < b->stop ? -1 : 1;
	if (a->cause != b->cause)
		return a->cause < b->cause ? -1 : 1;

	return strcmp(a->dso ?: "", b->dso ?: "") ?:
	       strcmp(a->function ?: "", b->function ?: "") ?:
	       strcmp(a->cure ?: "", b->cure ?: "");
}

static size_t finding__hash(long key, void *ctx __maybe_unused)
{
	const struct finding *finding = (void *)key;

	return str_hash(finding->dso ?: "") + str_hash(finding->function ?: "") + finding->cause;
}

static bool finding__equal(long key1, long key2, void *ctx __maybe_unused)
{
	return !finding__cmp_key((void *)key1, (void *)key2);
}

struct finding *findings__add(struct findings *findings, const struct finding *key)
{
	struct finding *finding, **items;

	if (!findings->index) {
		struct hashmap *index = hashmap__new(finding__hash, finding__equal, /*ctx=*/NULL);

		if (IS_ERR(index))
			return NULL;
		findings->index = index;
	}
	if (hashmap__find(findings->index, key, &finding)) {
		finding->samples += key->samples;
		finding->frames += key->frames;
		return finding;
	}

	items = reallocarray(findings->items, findings->nr + 1, sizeof(*items));
	if (!items)
		return NULL;
	findings->items = items;

	finding = memdup(key, sizeof(*key));
	if (!finding || hashmap__add(findings->index, finding, finding)) {
		free(finding);
		return NULL;
	}
	items[findings->nr++] = finding;
	return finding;
}

static int finding__cmp_samples(const void *left, const void *right)
{
	const struct finding *a = *(struct finding * const *)left;
	const struct finding *b = *(struct finding * const *)right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return finding__cmp_key(a, b);
}

static void findings__drop_last(struct findings *findings)
{
	struct finding *last = findings->items[--findings->nr];

	findings__exit(&last->parts);
	free(last);
}

void findings__prune(struct findings *findings, u64 min_samples)
{
	while (findings->nr && findings->items[findings->nr - 1]->samples < min_samples)
		findings__drop_last(findings);
}

void findings__sort(struct findings *findings, u64 min_samples)
{
	if (!findings->nr)
		return;

	hashmap__free(findings->index);
	findings->index = NULL;
	qsort(findings->items, findings->nr, sizeof(*findings->items), finding__cmp_samples);

	findings__prune(findings, min_samples);
	for (size_t i = 0; i < findings->nr; i++)
		findings__sort(&findings->items[i]->parts, min_samples);
}

void findings__exit(struct findings *findings)
{
	while (findings->nr)
		findings__drop_last(findings);
	hashmap__free(findings->index);
	free(findings->items);
	memset(findings, 0, sizeof(*findings));
}

const char *finding__dso_name(const struct dso *dso)
{
	/* The long name becomes that of whichever file is found for it. */
	return dso ? dso__name(dso) : UNKNOWN;
}

const char *callchain_cursor_node__dso_name(const struct callchain_cursor_node *node)
{
	return finding__dso_name(node && node->ms.map ? map__dso(node->ms.map) : NULL);
}

bool callchain_cursor_node__has_name(const struct callchain_cursor_node *node)
{
	return node && node->ms.sym && *node->ms.sym->name;
}

const char *callchain_cursor_node__function(const struct callchain_cursor_node *node)
{
	return callchain_cursor_node__has_name(node) ? node->ms.sym->name : UNKNOWN;
}

/*
 * The symbol cannot tell: that of "f" in a function called "f.isra.0" is marked as
 * inlined too. But inlined frames have the address of the real one. If that itself
 * comes again, the function has called itself.
 */
bool callchain_cursor_node__is_inlined(const struct callchain_cursor_node *node,
				       const struct callchain_cursor_node **real)
{
	const struct callchain_cursor_node *outer = *real;

	if (outer && node->ip == outer->ip && node->return_address == outer->return_address &&
	    (node->ms.sym != outer->ms.sym || node->srcline != outer->srcline))
		return true;

	*real = node;
	return false;
}

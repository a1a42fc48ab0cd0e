// SPDX-License-Identifier: GPL-2.0
/*
 * The starts and ends of all past functions cut the addresses into strips. Each strip
 * lists the functions that have covered it, in the order in which they were replaced.
 */
#include "jit/history.h"

#include <elf.h>
#include <stdlib.h>
#include <linux/zalloc.h>

#include "jit/perf-map.h"
#include "symbol.h"

struct past_func {
	u64 until;
	struct symbol *sym;
};

/**
 * struct jit_history - The past functions of a process.
 * @funcs: The functions, the first to be replaced first.
 * @nr_funcs: How many there are.
 * @edges: The sorted addresses at which strips start.
 * @nr_edges: How many there are.
 * @list_ends: Where the list of each strip ends in @lists. It follows that of the one before.
 * @lists: Indices into @funcs.
 */
struct jit_history {
	struct past_func *funcs;
	size_t nr_funcs;
	u64 *edges;
	size_t nr_edges;
	size_t *list_ends;
	u32 *lists;
};

static int cmp_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int past_func__cmp(const void *a, const void *b)
{
	const struct past_func *left = a, *right = b;

	return cmp_u64(&left->until, &right->until);
}

/* The number of edges up to @addr. Its strip is the last of those. */
static size_t jit_history__rank(const struct jit_history *history, u64 addr)
{
	size_t low = 0, high = history->nr_edges;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (history->edges[mid] <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

#define for_each_strip(history, sym, strip)					\
	for (size_t strip = jit_history__rank(history, (sym)->start) - 1;	\
	     (history)->edges[strip] < (sym)->end; strip++)

static bool jit_history__add_funcs(struct jit_history *history, const struct perf_map *map)
{
	history->funcs = calloc(map->nr_past, sizeof(*history->funcs));
	if (!history->funcs)
		return false;

	for (size_t i = 0; i < map->nr_past; i++) {
		const struct jit_code *code = map->past[i];
		struct symbol *sym = symbol__new(code->start, code->size, STB_GLOBAL, STT_FUNC,
						 code->name);

		if (!sym)
			return false;
		history->funcs[history->nr_funcs++] = (struct past_func){ code->until, sym };
	}
	qsort(history->funcs, history->nr_funcs, sizeof(*history->funcs), past_func__cmp);
	return true;
}

static bool jit_history__cut_strips(struct jit_history *history)
{
	size_t nr = 2 * history->nr_funcs;
	u64 *edges = calloc(nr, sizeof(*edges));

	if (!edges)
		return false;

	for (size_t i = 0; i < history->nr_funcs; i++) {
		edges[2 * i] = history->funcs[i].sym->start;
		edges[2 * i + 1] = history->funcs[i].sym->end;
	}
	qsort(edges, nr, sizeof(*edges), cmp_u64);

	history->edges = edges;
	for (size_t i = 0; i < nr; i++) {
		if (i == 0 || edges[i] != edges[i - 1])
			edges[history->nr_edges++] = edges[i];
	}
	return true;
}

/* A function is in no more lists than it has bytes of code, all of which are in the jitdump. */
static bool jit_history__fill_lists(struct jit_history *history)
{
	size_t *ends = calloc(history->nr_edges, sizeof(*ends)), total = 0;

	history->list_ends = ends;
	if (!ends)
		return false;

	/* Each element counts its strip's functions, then has their start, then their end. */
	for (size_t i = 0; i < history->nr_funcs; i++) {
		for_each_strip(history, history->funcs[i].sym, strip)
			ends[strip]++;
	}
	for (size_t strip = 0; strip < history->nr_edges; strip++) {
		size_t count = ends[strip];

		ends[strip] = total;
		total += count;
	}

	history->lists = calloc(total, sizeof(*history->lists));
	for (size_t i = 0; history->lists && i < history->nr_funcs; i++) {
		for_each_strip(history, history->funcs[i].sym, strip)
			history->lists[ends[strip]++] = i;
	}
	return history->lists;
}

struct jit_history *jit_history__new(const struct perf_map *map)
{
	struct jit_history *history = map->nr_past ? zalloc(sizeof(*history)) : NULL;

	if (history && jit_history__add_funcs(history, map) && jit_history__cut_strips(history) &&
	    jit_history__fill_lists(history))
		return history;

	jit_history__delete(history);
	return NULL;
}

void jit_history__delete(struct jit_history *history)
{
	if (!history)
		return;

	for (size_t i = 0; i < history->nr_funcs; i++)
		symbol__delete(history->funcs[i].sym);
	free(history->funcs);
	free(history->edges);
	free(history->list_ends);
	free(history->lists);
	free(history);
}

struct symbol *jit_history__find(const struct jit_history *history, u64 addr, u64 time)
{
	size_t rank = jit_history__rank(history, addr), low, high, end;

	if (!rank)
		return NULL;

	low = rank > 1 ? history->list_ends[rank - 2] : 0;
	end = history->list_ends[rank - 1];
	for (high = end; low < high;) {
		size_t mid = low + (high - low) / 2;

		if (history->funcs[history->lists[mid]].until <= time)
			low = mid + 1;
		else
			high = mid;
	}
	return low < end ? history->funcs[history->lists[low]].sym : NULL;
}

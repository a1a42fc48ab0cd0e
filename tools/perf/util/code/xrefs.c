// SPDX-License-Identifier: GPL-2.0
/* Without symbols, calls show where functions start, and jumps whose a cold part is. */
#include "code/xrefs.h"

#include <stdlib.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

/* In bytes: most jumps are shorter, and stay in their function. */
#define FAR_MIN		256
/* How many jumps to one address are looked at. */
#define SOURCES_MAX	16

static int cmp_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static bool xref_list__add(struct xref_list *list, u64 to, u64 from)
{
	if (list->nr == list->alloc) {
		u64 *grown = reallocarray(list->entries, list->alloc * 2 + 1, sizeof(*grown));

		if (!grown)
			return false;
		list->entries = grown;
		list->alloc = list->alloc * 2 + 1;
	}
	list->entries[list->nr++] = to << 32 | from;
	return true;
}

static void xref_list__sort(struct xref_list *list)
{
	if (list->nr)
		qsort(list->entries, list->nr, sizeof(*list->entries), cmp_u64);
}

static u32 xref_list__target(const struct xref_list *list, size_t i)
{
	return list->entries[i] >> 32;
}

/* The number of entries whose target is before the offset @to. */
static size_t xref_list__rank(const struct xref_list *list, u64 to)
{
	size_t low = 0, high = list->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (xref_list__target(list, mid) < to)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* It may be part of another instruction, or there only to learn its own address. */
static bool is_true_call(const struct code_text *text, u64 addr, u64 target)
{
	struct code_effect effect;

	code_text__decode(text, addr, &effect);
	return target != addr + effect.len && code_text__is_boundary(text, addr);
}

/* Searching for what looks like a branch is much quicker than decoding. */
static void code_xrefs__search(struct code_xrefs *xrefs)
{
	const struct code_text *text = xrefs->text;
	unsigned long *called;
	bool ok;

	if (xrefs->searched)
		return;

	xrefs->searched = true;
	called = bitmap_zalloc(text->size);
	ok = called;

	for (u64 from = 0; ok && from < text->size; from += text->isa->align) {
		bool is_call;
		u64 to = text->isa->next_far_branch(text, &from, &is_call) - text->addr;

		if (to >= text->size)
			continue;

		if (!is_call) {
			if ((to > from ? to - from : from - to) >= FAR_MIN)
				ok = xref_list__add(&xrefs->jumps, to, from);
		} else if (!test_bit(to, called) &&
			   is_true_call(text, text->addr + from, text->addr + to)) {
			__set_bit(to, called);
			ok = xref_list__add(&xrefs->calls, to, from);
		}
	}
	bitmap_free(called);
	xref_list__sort(&xrefs->calls);
	xref_list__sort(&xrefs->jumps);
}

void code_xrefs__exit(struct code_xrefs *xrefs)
{
	zfree(&xrefs->calls.entries);
	zfree(&xrefs->jumps.entries);
}

u64 code_xrefs__last_called(struct code_xrefs *xrefs, u64 addr)
{
	size_t rank;

	code_xrefs__search(xrefs);
	rank = xref_list__rank(&xrefs->calls, addr - xrefs->text->addr + 1);
	return rank ? xrefs->text->addr + xref_list__target(&xrefs->calls, rank - 1) : 0;
}

u64 code_xrefs__next_called(struct code_xrefs *xrefs, u64 addr)
{
	const struct code_text *text = xrefs->text;
	size_t rank;

	code_xrefs__search(xrefs);
	rank = xref_list__rank(&xrefs->calls, addr - text->addr + 1);
	return text->addr +
	       (rank < xrefs->calls.nr ? xref_list__target(&xrefs->calls, rank) : text->size);
}

u64 code_xrefs__jump_to(struct code_xrefs *xrefs, u64 addr, u64 low, u64 high)
{
	const struct xref_list *jumps = &xrefs->jumps;
	const struct code_text *text = xrefs->text;
	u64 to = addr - text->addr;
	size_t i, end;

	code_xrefs__search(xrefs);
	i = xref_list__rank(jumps, to);
	for (end = min(i + SOURCES_MAX, jumps->nr); i < end && xref_list__target(jumps, i) == to;
	     i++) {
		u64 from = text->addr + (u32)jumps->entries[i];

		if ((from < low || from >= high) && code_text__is_boundary(text, from))
			return from;
	}
	return 0;
}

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

static bool code_xrefs__add_jump(struct code_xrefs *xrefs, size_t *alloc, u64 jump)
{
	if (xrefs->nr_jumps == *alloc) {
		u64 *grown = reallocarray(xrefs->jumps, *alloc * 2 + 1, sizeof(*grown));

		if (!grown)
			return false;
		xrefs->jumps = grown;
		*alloc = *alloc * 2 + 1;
	}
	xrefs->jumps[xrefs->nr_jumps++] = jump;
	return true;
}

/* Searching for what looks like a branch is much quicker than decoding. */
static bool code_xrefs__search(struct code_xrefs *xrefs)
{
	const struct code_text *text = xrefs->text;
	size_t alloc = 0;

	if (xrefs->searched)
		return xrefs->called;

	xrefs->searched = true;
	xrefs->called = bitmap_zalloc(text->size);
	for (u64 from = 0; xrefs->called && from < text->size; from += text->isa->align) {
		bool is_call;
		u64 to = text->isa->far_branch(text, text->addr + from, &is_call) - text->addr;

		if (to >= text->size)
			continue;

		if (!is_call) {
			if ((to > from ? to - from : from - to) >= FAR_MIN &&
			    !code_xrefs__add_jump(xrefs, &alloc, to << 32 | from))
				break;
		} else if (!test_bit(to, xrefs->called) &&
			   code_text__is_boundary(text, text->addr + from)) {
			struct code_effect effect;

			/* Not the call of the next instruction, for its address. */
			code_text__decode(text, text->addr + from, &effect);
			if (to != from + effect.len)
				__set_bit(to, xrefs->called);
		}
	}
	if (xrefs->nr_jumps)
		qsort(xrefs->jumps, xrefs->nr_jumps, sizeof(*xrefs->jumps), cmp_u64);
	return xrefs->called;
}

void code_xrefs__exit(struct code_xrefs *xrefs)
{
	zfree(&xrefs->called);
	zfree(&xrefs->jumps);
}

u64 code_xrefs__last_called(struct code_xrefs *xrefs, u64 low, u64 addr)
{
	u64 start = xrefs->text->addr;

	if (!code_xrefs__search(xrefs))
		return 0;

	for (; addr >= low; addr--) {
		if (!xrefs->called[(addr - start) / BITS_PER_LONG])
			addr -= (addr - start) % BITS_PER_LONG;
		else if (test_bit(addr - start, xrefs->called))
			return addr;
	}
	return 0;
}

u64 code_xrefs__next_called(struct code_xrefs *xrefs, u64 addr, u64 high)
{
	u64 start = xrefs->text->addr;

	if (!code_xrefs__search(xrefs))
		return high;
	return start + find_next_bit(xrefs->called, high - start, addr + 1 - start);
}

u64 code_xrefs__jump_to(struct code_xrefs *xrefs, u64 addr, u64 low, u64 high)
{
	const struct code_text *text = xrefs->text;
	u64 to = addr - text->addr;
	size_t first = 0, end;

	if (!code_xrefs__search(xrefs))
		return 0;

	for (end = xrefs->nr_jumps; first < end;) {
		size_t mid = first + (end - first) / 2;

		if (xrefs->jumps[mid] >> 32 < to)
			first = mid + 1;
		else
			end = mid;
	}

	end = min_t(size_t, first + SOURCES_MAX, xrefs->nr_jumps);
	for (size_t i = first; i < end && xrefs->jumps[i] >> 32 == to; i++) {
		u64 from = text->addr + (u32)xrefs->jumps[i];

		if ((from < low || from >= high) && code_text__is_boundary(text, from))
			return from;
	}
	return 0;
}

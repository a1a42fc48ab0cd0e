// SPDX-License-Identifier: GPL-2.0
/* Read instructions and symbols of a piece of machine code. */
#include "code/text.h"

#include <string.h>
#include <linux/kernel.h>

/* In bytes: x86 code that is decoded from a wrong place falls into step well within this. */
#define RESYNC_DISTANCE	48

void code_text__decode(const struct code_text *text, u64 addr, struct code_effect *effect)
{
	memset(effect, 0, sizeof(*effect));
	if (!(addr & (text->isa->align - 1)) && code_text__at(text, addr, text->isa->align))
		text->isa->decode(text, addr, effect);

	if (!effect->len) {
		effect->flow = FLOW_STOP;
		effect->len = text->isa->align;
	}
}

bool code_text__is_boundary(const struct code_text *text, u64 addr)
{
	struct code_effect effect;
	u64 at;

	if (text->isa->align > 1)
		return addr % text->isa->align == 0;

	for (at = addr - min_t(u64, addr - text->addr, RESYNC_DISTANCE); at < addr;
	     at += effect.len)
		code_text__decode(text, at, &effect);
	return at == addr;
}

size_t code_symbols__rank(const struct code_symbols *symbols, u64 addr)
{
	size_t low = 0, high = symbols->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (symbols->entries[mid].addr <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

const struct code_symbol *code_symbols__find(const struct code_symbols *symbols, u64 addr)
{
	size_t rank = code_symbols__rank(symbols, addr);

	return rank && symbols->entries[rank - 1].addr == addr ? &symbols->entries[rank - 1] : NULL;
}

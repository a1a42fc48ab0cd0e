// SPDX-License-Identifier: GPL-2.0
/*
 * CPython calls each Python function through a copy of one trampoline, which
 * its perf map names. On x86-64 that has had neither unwind tables nor a frame
 * pointer, but it is known by its size:
 *
 *	endbr64			(in some builds)
 *	sub	$8, %rsp
 *	call	*%rcx
 *	add	$8, %rsp
 *	ret
 */
#include <elf.h>
#include <linux/string.h>

#include "dso.h"
#include "jit/generated.h"
#include "map.h"
#include "symbol.h"
#include "unwind-cfi/arch-x86.h"
#include "unwind-cfi/source.h"

/* In bytes: the trampoline without endbr64, and two of its instructions. */
#define TRAMPOLINE_SIZE	11
#define ENDBR_SIZE	4
#define SUB_SIZE	4
/* In bytes: CPython maps this much at a time, and fills it with copies. */
#define ARENA_SIZE	65536

/* No register is saved, and the return address is just below the CFA. */
#define X86_64_RULE(frame_size) {						\
	.same = X86_64_CALLEE_SAVED,						\
	.cfa_reg = X86_64_RSP, .cfa_offset = frame_size,			\
	.nr_saved = 1, .saved = { { .reg = X86_64_RIP, .offset = -8 } },	\
}

static bool python__lookup(const struct rule_query *query, struct cfi_lookup *found)
{
	static const struct cfi_rule outside = X86_64_RULE(8), inside = X86_64_RULE(16);
	struct map *map = query->map;
	u64 size, offset, after_sub;
	struct symbol *sym;

	if (query->image || query->arch->e_machine != EM_X86_64 ||
	    !dso__is_perf_map(map__dso(map)) || map__load(map) < 0)
		return false;

	/* A live process goes on adding copies after its map has been read. */
	sym = map__find_symbol(map, query->ip) ?: dso__first_symbol(map__dso(map));
	if (!sym || !strstarts(sym->name, "py::"))
		return false;

	size = sym->end - sym->start;
	if (size != TRAMPOLINE_SIZE && size != TRAMPOLINE_SIZE + ENDBR_SIZE)
		return false;

	offset = query->ip - sym->start;
	if (offset >= size) {
		/* Copies fill an arena from its start, either back to back or aligned. */
		const struct symbol *next = dso__next_symbol(sym);

		if (!next)
			return false;
		offset = (query->ip - map__start(map)) % ARENA_SIZE % (next->start - sym->start);
	}

	/* The frame is there from the end of the sub up to the ret, which is the last byte. */
	after_sub = size - TRAMPOLINE_SIZE + SUB_SIZE;
	found->rule = offset >= after_sub && offset < size - 1 ? &inside : &outside;
	return true;
}

const struct rule_source rule_source__python = {
	.lookup = python__lookup,
	.origin = CALLCHAIN_ORIGIN_CFI,
};

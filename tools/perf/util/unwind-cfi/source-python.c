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
#include "unwind-cfi/source-python.h"

#include <elf.h>
#include <linux/string.h>

#include "dso.h"
#include "jit/generated.h"
#include "map.h"
#include "symbol.h"
#include "unwind-cfi/rule.h"

#define TRAMPOLINE_SIZE	11
#define ENDBR_SIZE	4
#define SUB_SIZE	4
#define ARENA_SIZE	65536

/* rbx, rbp and r12 to r15 are untouched, and the return address is below the CFA. */
#define X86_64_RULE(frame_size) {						\
	.same = 0xf048, .cfa_reg = 7, .cfa_offset = frame_size,			\
	.nr_saved = 1, .saved = { { .reg = 16, .offset = -8 } },		\
}

const struct cfi_rule *map__python_rule(struct map *map, const struct unwind_arch *arch, u64 ip)
{
	static const struct cfi_rule outside = X86_64_RULE(8), inside = X86_64_RULE(16);
	struct symbol *sym;
	struct symbol *next;
	u64 size, offset;

	if (arch->e_machine != EM_X86_64 || !dso__is_perf_map(map__dso(map)) || map__load(map) < 0)
		return NULL;

	/* A live process goes on adding copies after its map has been read. */
	sym = map__find_symbol(map, ip) ?: dso__first_symbol(map__dso(map));
	if (!sym || !strstarts(sym->name, "py::"))
		return NULL;

	size = sym->end - sym->start;
	if (size != TRAMPOLINE_SIZE && size != TRAMPOLINE_SIZE + ENDBR_SIZE)
		return NULL;

	/* Copies fill an arena from its start, either back to back or aligned. */
	next = dso__next_symbol(sym);
	offset = ip - sym->start;
	if (offset >= size && !next)
		return NULL;
	if (offset >= size)
		offset = (ip - map__start(map)) % ARENA_SIZE % (next->start - sym->start);

	return offset >= size - TRAMPOLINE_SIZE + SUB_SIZE && offset < size - 1 ?
	       &inside : &outside;
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_TEXT_H
#define __PERF_CODE_TEXT_H

#include <stddef.h>

#include "code/effect.h"

/* In bytes: offsets into a text fit 31 bits. */
#define CODE_TEXT_MAX	0x7fffffff

/**
 * struct code_symbol - A function that has a name, or a pointer to one.
 * @addr: Where the function starts, or where the pointer is.
 * @end: Where the function ends; @addr if that is unknown.
 * @target: Where the pointer leads; 0 if to another file.
 * @is_part: This is a part that the compiler has split off, and is not called.
 * @never_returns: The name is that of abort() or the like.
 */
struct code_symbol {
	u64 addr, end, target;
	bool is_part, never_returns;
};

/* Sorted by address. */
struct code_symbols {
	struct code_symbol *entries;
	size_t nr;
};

/**
 * struct code_text - Machine code, and what its file says about it.
 * @isa: Its instruction set.
 * @bytes: The code.
 * @addr: Its address, which is not 0.
 * @size: Its length, at most CODE_TEXT_MAX.
 * @got: What i386's PLT counts the addresses of pointers from.
 * @funcs: The functions that have names. There need not be any.
 * @slots: The pointers of the global offset table. Nor need there be any.
 */
struct code_text {
	const struct code_isa *isa;
	const u8 *bytes;
	u64 addr, size, got;
	struct code_symbols funcs, slots;
};

/* The @len bytes at @addr, or NULL. */
static inline const u8 *code_text__at(const struct code_text *text, u64 addr, size_t len)
{
	u64 offset = addr - text->addr;

	return offset < text->size && len <= text->size - offset ? text->bytes + offset : NULL;
}

/* Where there is no instruction, the flow is FLOW_STOP. */
void code_text__decode(const struct code_text *text, u64 addr, struct code_effect *effect);

/* Does an instruction start at @addr, judging by the code before it? */
bool code_text__is_boundary(const struct code_text *text, u64 addr);

/* The number of symbols that are at or before @addr. */
size_t code_symbols__rank(const struct code_symbols *symbols, u64 addr);
/* The symbol that is at @addr, or NULL. */
const struct code_symbol *code_symbols__find(const struct code_symbols *symbols, u64 addr);

#endif /* __PERF_CODE_TEXT_H */

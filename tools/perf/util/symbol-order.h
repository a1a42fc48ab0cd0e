/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SYMBOL_ORDER_H
#define __PERF_SYMBOL_ORDER_H

#include <libelf.h>
#include <linux/types.h>

/**
 * elf_symtab__order - Sort the indexes of an ELF symbol table by address.
 * @syms: The table.
 * @nr: How many symbols it has.
 *
 * Symbols that are allocated in this order lie in memory as they do in their dso's tree,
 * which spares each insertion and each walk of the tree most of its cache misses.
 * Aliases keep their order, on which the choice among them depends.
 *
 * Return: @nr indexes, which the caller frees; or NULL.
 */
u32 *elf_symtab__order(Elf_Data *syms, u32 nr);

#endif /* __PERF_SYMBOL_ORDER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_SYMBOLS_H
#define __PERF_GO_SYMBOLS_H

struct dso;
struct Elf;

/**
 * dso__load_go_symbols - Name the Go functions that a file's symbol tables leave out.
 * @dso: A user space dso, with the symbols of those tables, which stay.
 * @elf: Its file.
 *
 * The names are those that Go's linker would have put in .symtab.
 *
 * Return: How many symbols were added.
 */
int dso__load_go_symbols(struct dso *dso, struct Elf *elf);

#endif /* __PERF_GO_SYMBOLS_H */

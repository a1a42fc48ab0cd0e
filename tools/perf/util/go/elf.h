/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_ELF_H
#define __PERF_GO_ELF_H

struct Elf;
struct go_table;

/**
 * go_table__read_elf - Find Go's table in a program or library, however that was linked.
 * @table: Filled in, and valid for as long as @elf is. On failure it is zeroed.
 * @elf: The file.
 *
 * Return: 0, -ENOENT if there is no table of a known format, or -ENOMEM.
 */
int go_table__read_elf(struct go_table *table, struct Elf *elf);

#endif /* __PERF_GO_ELF_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_ELF_TEXT_H
#define __PERF_CODE_ELF_TEXT_H

#include "code/text.h"

struct Elf;

/**
 * code_text__init_elf - Describe the code of an ELF file's segment.
 * @text: The result, which points into @elf.
 * @elf: The file.
 * @addr: An address in the segment, as the file was linked.
 *
 * Return: false if there is no code at @addr that can be read.
 */
bool code_text__init_elf(struct code_text *text, struct Elf *elf, u64 addr);
/* Add its functions, and what it imports. That takes time in proportion to the file. */
void code_text__read_symbols(struct code_text *text, struct Elf *elf);
void code_text__exit_elf(struct code_text *text);

#endif /* __PERF_CODE_ELF_TEXT_H */

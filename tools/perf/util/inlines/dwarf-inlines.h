/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINES_DWARF_INLINES_H
#define __PERF_INLINES_DWARF_INLINES_H

#include <elfutils/libdw.h>
#include <linux/types.h>

struct dwarf_inlines;

/**
 * struct dwarf_inline_frame - One function that is active at an address.
 * @name: The linkage name, or else the plain one. NULL if there is neither.
 * @file: The source file in which this function is executing, or NULL.
 * @line: The line in @file. For a caller, that is the line of the call.
 * @inlined: False for the function that the code was emitted for.
 *
 * The strings live as long as the Dwarf does.
 */
struct dwarf_inline_frame {
	const char *name;
	const char *file;
	unsigned int line;
	bool inlined;
};

typedef int (*dwarf_inline_frame_cb)(const struct dwarf_inline_frame *frame, void *arg);

/**
 * dwarf_inlines__new() - Make an index from addresses to lines and inlined calls.
 * @dwarf: The debug information, which must outlive the index.
 * @dwp_path: Where a package of split units would be.
 *
 * No unit is read yet. A compile unit, a function and an inlined call are each
 * indexed when an address first falls into them. .debug_aranges is not used,
 * as clang and Go do not write it. The caller serialises all calls.
 */
struct dwarf_inlines *dwarf_inlines__new(Dwarf *dwarf, const char *dwp_path);
void dwarf_inlines__delete(struct dwarf_inlines *index);

/**
 * dwarf_inlines__line() - Find the source line of an address.
 * @index: The index.
 * @addr: An address as the debug information has it.
 * @file: Set to the source file.
 * @line: Set to the line.
 *
 * Return: 0, -ENOENT if no line table has @addr, or -ENOMEM.
 */
int dwarf_inlines__line(struct dwarf_inlines *index, u64 addr,
			const char **file, unsigned int *line);

/**
 * dwarf_inlines__walk() - Visit the functions that are active at an address.
 * @index: The index.
 * @addr: An address as the debug information has it.
 * @lines: Whether frames get a file and a line, for which the unit's table is decoded.
 * @cb: Called for each, from the outermost to the innermost.
 * @arg: Passed to @cb.
 *
 * Return: 0, -ENOENT if no function has @addr or its split unit is missing,
 * -ENOMEM, or the first non-zero from @cb.
 */
int dwarf_inlines__walk(struct dwarf_inlines *index, u64 addr, bool lines,
			dwarf_inline_frame_cb cb, void *arg);

#endif /* __PERF_INLINES_DWARF_INLINES_H */

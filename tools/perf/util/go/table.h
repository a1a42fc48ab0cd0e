/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GO_TABLE_H
#define __PERF_GO_TABLE_H

/*
 * Go's runtime walks stacks and prints tracebacks from a table of its own, the
 * "pclntab", so not even a stripped program is without it. This reads the
 * little-endian tables of Go 1.18 and later. It allocates nothing, and trusts
 * nothing: what lies outside its bytes is taken to be absent.
 *
 * Addresses are those that the file was linked at, and strings point into the
 * table's bytes.
 */

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct go_bytes {
	const u8 *data;
	size_t size;
};

/**
 * struct go_table - The parts of a table.
 * @layout: What differs between the releases of Go.
 * @names: The names of functions.
 * @units: For each compile unit, the offsets of its files in @files.
 * @files: The names of source files.
 * @values: Lists that give a number for each address of a function.
 * @funcs: An index of the functions by address, and then a record for each.
 * @func_data: Has the trees of inlined calls, which the table only points to.
 * @text: The address from which those of functions count.
 * @nr_funcs: The number of functions; 0 in a zeroed table, which is valid.
 * @insn_align: In bytes: the unit of the distances in @values.
 */
struct go_table {
	const struct go_layout *layout;
	struct go_bytes names, units, files, values, funcs, func_data;
	u64 text;
	u32 nr_funcs;
	u8 insn_align;
};

/**
 * struct go_func - One function of a table.
 * @table: That table.
 * @record: Its record there.
 * @name: Its name.
 * @start: Its address.
 * @end: The address of the next function, which may follow some padding.
 * @is_top: Go's own tracebacks end with it.
 * @writes_sp: It sets the stack pointer in a way that its deltas do not show.
 * @is_asm: It is written in assembly.
 */
struct go_func {
	const struct go_table *table;
	struct go_bytes record;
	const char *name;
	u64 start, end;
	bool is_top, writes_sp, is_asm;
};

/* The addresses from @start up to @end, which share @value. */
struct go_range {
	u64 start, end;
	s32 value;
};

/**
 * struct go_frame - One function that is active at an address.
 * @name: Its name.
 * @file: The source file in which it is executing, or NULL.
 * @line: The line in @file. For a caller, that is the line of the call.
 */
struct go_frame {
	const char *name, *file;
	unsigned int line;
};

/* More frames than Go's inliner puts at one address. */
#define GO_FRAMES_MAX	128

/**
 * go_table__init - Read the header of a table.
 * @table: Filled in. On failure it is zeroed.
 * @bytes: Start with the table, and may go on past it.
 * @text: See struct go_table. The header lacks it since Go 1.26.
 *
 * Return: 0, or -EINVAL if this is no table of a known format.
 */
int go_table__init(struct go_table *table, struct go_bytes bytes, u64 text);

/* Take @bytes for the table's @func_data, unless the trees in them do not fit its functions. */
bool go_table__try_func_data(struct go_table *table, struct go_bytes bytes);

/* Get the function with an index, or at an address. Both fail on a damaged record. */
bool go_table__func(const struct go_table *table, u32 index, struct go_func *func);
bool go_table__find(const struct go_table *table, u64 addr, struct go_func *func);

/* The address past the last instruction. C code has no deltas to tell it, and gets @end. */
u64 go_func__code_end(const struct go_func *func);

/* How many bytes the function has taken of the stack at @addr. False if that is not known. */
bool go_func__sp_delta(const struct go_func *func, u64 addr, struct go_range *delta);

/* The first range at which that is not zero. False if there is none. */
bool go_func__first_sp_delta(const struct go_func *func, struct go_range *delta);

/* Does the table say which of the function's arguments are pointers? */
bool go_func__has_argument_map(const struct go_func *func);

/**
 * go_func__frames - Find the line of an address, and the calls that are inlined there.
 * @func: The function.
 * @addr: The address.
 * @frames: Filled in from the innermost on. The last one is of @func itself.
 *
 * Where the inlined calls cannot be read, @func has the innermost line.
 *
 * Return: The number of frames; 0 if @addr has no line.
 */
unsigned int go_func__frames(const struct go_func *func, u64 addr,
			     struct go_frame frames[GO_FRAMES_MAX]);

#endif /* __PERF_GO_TABLE_H */

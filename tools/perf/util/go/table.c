// SPDX-License-Identifier: GPL-2.0
/* The format is that of runtime/symtab.go and runtime/runtime2.go in Go's source. */
#include "go/table.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

/* The header has a magic number, two zeroes, these two bytes, and then words. */
#define HEADER_INSN_ALIGN	6
#define HEADER_WORD_SIZE	7
#define HEADER_WORDS		8

/* From HEADER_NAMES on, the offsets of the parts, which follow each other. */
enum header_word {
	HEADER_NR_FUNCS, HEADER_NR_FILES, HEADER_TEXT,
	HEADER_NAMES, HEADER_UNITS, HEADER_FILES, HEADER_VALUES, HEADER_FUNCS,
	NR_HEADER_WORDS,
};

/* The index has a function's address and its record's offset. A last address ends it. */
#define INDEX_ENTRY_SIZE	8

/* In bytes: where a function's record has the 32-bit fields that all releases share. */
enum record_field {
	RECORD_NAME = 4,
	RECORD_SP_DELTAS = 16,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_NR_LISTS = 28,
	RECORD_UNIT = 32,
};

/* In bytes from the end of a record. After it come the offsets of more lists, then of data. */
#define RECORD_FLAGS_BACK	3
#define RECORD_NR_DATA_BACK	1

#define FLAG_TOP	BIT(0)
#define FLAG_WRITES_SP	BIT(1)
#define FLAG_ASM	BIT(2)

/* The list that gives each address its node in the tree of inlined calls; -1 for none. */
#define LIST_INLINE_NODES	2
#define DATA_ARGUMENT_MAP	0
#define DATA_INLINE_TREE	3

/* What a field reads as that is absent or out of bounds. It is past the end of any part. */
#define NO_OFFSET	((u32)~0U)

/* In bytes: what the length in struct symbol holds. */
#define NAME_SIZE_MAX	0xffff
/* So many trees must fit their functions: other bytes may pass for one by chance. */
#define TREES_TO_CHECK	8

/**
 * struct go_layout - What differs between releases, in bytes.
 * @magic: The first 32 bits of the header.
 * @record_size: The size of a function's record.
 * @node_size: The size of a node in a tree of inlined calls.
 * @node_name: Where a node has the name of the inlined function.
 * @node_call: Where it has the offset of an instruction that stands for the call.
 */
struct go_layout {
	u32 magic;
	u8 record_size, node_size, node_name, node_call;
};

static const struct go_layout layouts[] = {
	/* Go 1.18 and 1.19 */
	{ 0xfffffff0, .record_size = 40, .node_size = 20, .node_name = 12, .node_call = 16 },
	/* Go 1.20 and later */
	{ 0xfffffff1, .record_size = 44, .node_size = 16, .node_name = 4, .node_call = 8 },
};

static struct go_bytes go_bytes__from(struct go_bytes bytes, u64 offset)
{
	if (offset >= bytes.size || offset == NO_OFFSET)
		return (struct go_bytes){};
	return (struct go_bytes){ bytes.data + offset, bytes.size - offset };
}

static u32 go_bytes__u32(struct go_bytes bytes, u64 offset)
{
	u32 value;

	bytes = go_bytes__from(bytes, offset);
	if (bytes.size < sizeof(value))
		return NO_OFFSET;

	memcpy(&value, bytes.data, sizeof(value));
	return le32toh(value);
}

static const char *go_bytes__string(struct go_bytes bytes, u32 offset)
{
	bytes = go_bytes__from(bytes, offset);
	if (!bytes.size || !memchr(bytes.data, '\0', min_t(size_t, bytes.size, NAME_SIZE_MAX)))
		return NULL;
	return (const char *)bytes.data;
}

/* Take a LEB128 number off the front. One that is cut short or too long reads as 0. */
static u32 go_bytes__take_number(struct go_bytes *bytes)
{
	u32 value = 0;

	for (unsigned int shift = 0; shift < 32 && bytes->size; shift += 7) {
		u32 byte = *bytes->data++;

		bytes->size--;
		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	bytes->size = 0;
	return 0;
}

int go_table__init(struct go_table *table, struct go_bytes bytes, u64 text)
{
	struct go_table new = { .text = text };
	struct go_bytes *parts[] = { &new.names, &new.units, &new.files, &new.values, &new.funcs };
	size_t end = bytes.size;
	unsigned int word;

	*table = (struct go_table){};
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (go_bytes__u32(bytes, 0) == layouts[i].magic)
			new.layout = &layouts[i];
	}
	if (!new.layout || bytes.size < HEADER_WORDS)
		return -EINVAL;

	new.insn_align = bytes.data[HEADER_INSN_ALIGN];
	word = bytes.data[HEADER_WORD_SIZE];
	if (!new.insn_align || (word != 4 && word != 8))
		return -EINVAL;

	/* The offsets within a table have 32 bits, so the low half of a word is all of it. */
	for (int i = ARRAY_SIZE(parts) - 1; i >= 0; i--) {
		u32 start = go_bytes__u32(bytes, HEADER_WORDS + (HEADER_NAMES + i) * word);

		if (start > end || start < HEADER_WORDS + NR_HEADER_WORDS * word)
			return -EINVAL;
		*parts[i] = (struct go_bytes){ bytes.data + start, end - start };
		end = start;
	}

	new.nr_funcs = go_bytes__u32(bytes, HEADER_WORDS + HEADER_NR_FUNCS * word);
	if ((u64)new.nr_funcs * INDEX_ENTRY_SIZE + sizeof(u32) > new.funcs.size)
		return -EINVAL;

	*table = new;
	return 0;
}

static u64 go_table__func_start(const struct go_table *table, u64 index)
{
	return table->text + go_bytes__u32(table->funcs, index * INDEX_ENTRY_SIZE);
}

bool go_table__func(const struct go_table *table, u32 index, struct go_func *func)
{
	struct go_bytes record;
	u8 flags;

	if (index >= table->nr_funcs)
		return false;

	record = go_bytes__from(table->funcs,
				go_bytes__u32(table->funcs, (u64)index * INDEX_ENTRY_SIZE + 4));
	if (record.size < table->layout->record_size)
		return false;

	flags = record.data[table->layout->record_size - RECORD_FLAGS_BACK];
	*func = (struct go_func){
		.table = table,
		.record = record,
		.name = go_bytes__string(table->names, go_bytes__u32(record, RECORD_NAME)),
		.start = go_table__func_start(table, index),
		.end = go_table__func_start(table, index + 1),
		.is_top = flags & FLAG_TOP,
		.writes_sp = flags & FLAG_WRITES_SP,
		.is_asm = flags & FLAG_ASM,
	};
	return func->name && func->start < func->end;
}

bool go_table__find(const struct go_table *table, u64 addr, struct go_func *func)
{
	u32 low = 0, high = table->nr_funcs;

	while (high - low > 1) {
		u32 middle = low + (high - low) / 2;

		if (go_table__func_start(table, middle) <= addr)
			low = middle;
		else
			high = middle;
	}
	return go_table__func(table, low, func) && addr >= func->start && addr < func->end;
}

/*
 * A list is a run of pairs: how the value changes, from -1 at first, and for how
 * many instructions it then holds. A change of 0 ends it, unless it is the first.
 */
struct go_list {
	const struct go_func *func;
	struct go_bytes rest;
	struct go_range range;
};

/* The list whose offset is at @field of the function's record. The offset 0 stands for none. */
static struct go_list go_func__list(const struct go_func *func, u64 field)
{
	u32 offset = go_bytes__u32(func->record, field) ?: NO_OFFSET;

	return (struct go_list){
		.func = func,
		.rest = go_bytes__from(func->table->values, offset),
		.range = { .end = func->start, .value = -1 },
	};
}

static bool go_list__next(struct go_list *list)
{
	struct go_range *range = &list->range;
	u32 change = go_bytes__take_number(&list->rest);
	u64 length;

	if (!change && range->end != list->func->start)
		return false;

	length = (u64)go_bytes__take_number(&list->rest) * list->func->table->insn_align;
	if (!length || length > list->func->end - range->end)
		return false;

	/* The lowest bit is the sign. */
	range->value += change & 1 ? ~(change >> 1) : change >> 1;
	range->start = range->end;
	range->end += length;
	return true;
}

static bool go_list__seek(struct go_list *list, u64 addr)
{
	while (go_list__next(list)) {
		if (addr < list->range.end)
			return addr >= list->range.start;
	}
	return false;
}

/* The value at @addr of the list that go_func__list() gives, or -1. */
static s32 go_func__value(const struct go_func *func, u64 field, u64 addr)
{
	struct go_list list = go_func__list(func, field);

	return go_list__seek(&list, addr) ? list.range.value : -1;
}

u64 go_func__code_end(const struct go_func *func)
{
	struct go_list list = go_func__list(func, RECORD_SP_DELTAS);
	u64 end = func->end;

	while (go_list__next(&list))
		end = list.range.end;
	return end;
}

bool go_func__sp_delta(const struct go_func *func, u64 addr, struct go_range *delta)
{
	struct go_list list = go_func__list(func, RECORD_SP_DELTAS);
	bool found = go_list__seek(&list, addr);

	*delta = list.range;
	return found;
}

bool go_func__first_sp_delta(const struct go_func *func, struct go_range *delta)
{
	struct go_list list = go_func__list(func, RECORD_SP_DELTAS);

	while (go_list__next(&list)) {
		*delta = list.range;
		if (delta->value)
			return true;
	}
	return false;
}

/* The offset in the table's func_data of the function's data number @index. */
static u32 go_func__data(const struct go_func *func, unsigned int index)
{
	unsigned int size = func->table->layout->record_size;
	u64 nr_lists = go_bytes__u32(func->record, RECORD_NR_LISTS);

	if (index >= func->record.data[size - RECORD_NR_DATA_BACK])
		return NO_OFFSET;
	return go_bytes__u32(func->record, size + (nr_lists + index) * sizeof(u32));
}

bool go_func__has_argument_map(const struct go_func *func)
{
	return go_func__data(func, DATA_ARGUMENT_MAP) != NO_OFFSET;
}

static s32 go_func__inline_node(const struct go_func *func, u64 addr)
{
	unsigned int field = func->table->layout->record_size + LIST_INLINE_NODES * sizeof(u32);

	if (go_bytes__u32(func->record, RECORD_NR_LISTS) <= LIST_INLINE_NODES)
		return -1;
	return go_func__value(func, field, addr);
}

/* The name of the function that is inlined at node @index, or NULL. Sets @call to its call. */
static const char *go_func__inlined_call(const struct go_func *func, u32 index, u64 *call)
{
	const struct go_table *table = func->table;
	const struct go_layout *layout = table->layout;
	struct go_bytes tree, node;
	const char *name;
	u32 offset;

	tree = go_bytes__from(table->func_data, go_func__data(func, DATA_INLINE_TREE));
	node = go_bytes__from(tree, (u64)index * layout->node_size);
	offset = go_bytes__u32(node, layout->node_name);
	name = go_bytes__string(table->names, offset);
	*call = func->start + go_bytes__u32(node, layout->node_call);

	/* A name starts where another has ended. */
	if (!name || (offset && name[-1]) || *call >= func->end)
		return NULL;

	/* A caller comes before its callees, so no walk goes round in circles. */
	return go_func__inline_node(func, *call) < (s32)index ? name : NULL;
}

bool go_table__try_func_data(struct go_table *table, struct go_bytes bytes)
{
	unsigned int nr_fits = 0;
	bool all_fit = true;

	table->func_data = bytes;
	for (u32 i = 0; i < table->nr_funcs && all_fit && nr_fits < TREES_TO_CHECK; i++) {
		struct go_func func;
		const char *name;
		u64 call;

		if (!go_table__func(table, i, &func) ||
		    go_func__data(&func, DATA_INLINE_TREE) == NO_OFFSET)
			continue;

		name = go_func__inlined_call(&func, 0, &call);
		all_fit = name;
		/* Zeroes would give the first name, so that shows nothing. */
		if (name != (const char *)table->names.data)
			nr_fits++;
	}

	if (all_fit && nr_fits)
		return true;

	table->func_data = (struct go_bytes){};
	return false;
}

static struct go_frame go_func__frame(const struct go_func *func, u64 addr)
{
	const struct go_table *table = func->table;
	s32 file = go_func__value(func, RECORD_FILES, addr);
	s32 line = go_func__value(func, RECORD_LINES, addr);
	u64 unit = go_bytes__u32(func->record, RECORD_UNIT);
	struct go_frame frame = { .name = func->name };

	if (file >= 0 && line >= 0) {
		u32 offset = go_bytes__u32(table->units, (unit + file) * sizeof(u32));

		frame.file = go_bytes__string(table->files, offset);
		frame.line = line;
	}
	return frame;
}

unsigned int go_func__frames(const struct go_func *func, u64 addr,
			     struct go_frame frames[GO_FRAMES_MAX])
{
	frames[0] = go_func__frame(func, addr);
	if (!frames[0].file)
		return 0;

	for (unsigned int nr = 1; nr < GO_FRAMES_MAX; nr++) {
		s32 node = go_func__inline_node(func, addr);

		if (node < 0)
			return nr;

		frames[nr - 1].name = go_func__inlined_call(func, node, &addr);
		if (!frames[nr - 1].name)
			break;
		frames[nr] = go_func__frame(func, addr);
	}
	frames[0].name = func->name;
	return 1;
}

// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>

#include "debug.h"
#include "go/table.h"
#include "tests.h"

#define TEXT		0x400000
#define GO_1_18		0xfffffff0
#define GO_1_20		0xfffffff1
#define NONE		0xffffffff
#define NR_DAMAGES	3000

#define NAMES		"main.inner\0main.outer\0main.middle\0runtime.goexit"
#define FILES		"a.go\0b.go"

/* Offsets in NAMES and FILES. */
enum { INNER = 0, OUTER = 11, MIDDLE = 22, GOEXIT = 34, A_GO = 0, B_GO = 5 };

struct format {
	u32 magic;
	unsigned int word, insn_align;
};

static const struct format formats[] = {
	{ GO_1_18, 8, 1 }, { GO_1_18, 4, 1 },
	{ GO_1_20, 8, 1 }, { GO_1_20, 8, 4 }, { GO_1_20, 4, 1 },
};

struct writer {
	struct format format;
	u8 data[1024];
	size_t size;
};

/* A value, and the offset in the function up to which it holds. An end of 0 ends a list. */
struct step {
	int value;
	unsigned int end;
};

static void put(struct writer *w, u64 value, unsigned int bytes)
{
	for (; bytes; bytes--, value >>= 8)
		w->data[w->size++] = value;
}

static void put_at(struct writer *w, size_t offset, u64 value)
{
	size_t size = w->size;

	w->size = offset;
	put(w, value, 4);
	w->size = size;
}

static void put_bytes(struct writer *w, const char *bytes, size_t size)
{
	memcpy(w->data + w->size, bytes, size);
	w->size += size;
}

static void put_number(struct writer *w, unsigned int value)
{
	for (; value >= 0x80; value >>= 7)
		put(w, value | 0x80, 1);
	put(w, value, 1);
}

/* Returns the offset of the list from @base. */
static u32 put_list(struct writer *w, size_t base, const struct step *steps)
{
	u32 offset = w->size - base;

	for (struct step last = { .value = -1 }; steps->end; last = *steps++) {
		int change = steps->value - last.value;

		put_number(w, change < 0 ? -2 * change - 1 : 2 * change);
		put_number(w, (steps->end - last.end) / w->format.insn_align);
	}
	put(w, 0, 1);
	return offset;
}

#define PUT_LIST(w, base, ...)	put_list(w, base, (const struct step[]){ __VA_ARGS__, {} })

/* Start the part whose offset is the header's word number @index. */
static size_t start_part(struct writer *w, unsigned int index)
{
	put_at(w, 8 + index * w->format.word, w->size);
	return w->size;
}

struct record {
	u32 start, name, deltas, files, lines, nodes, tree;
	u8 flags;
};

static void put_record(struct writer *w, const struct record *record)
{
	const u32 head[] = {
		record->start, record->name, /*args=*/0, /*deferreturn=*/0, record->deltas,
		record->files, record->lines, /*nr_lists=*/3, /*unit=*/1,
	};
	const u32 tail[] = { 0, 0, record->nodes, NONE, NONE, NONE, record->tree };

	for (size_t i = 0; i < ARRAY_SIZE(head); i++)
		put(w, head[i], 4);
	if (w->format.magic == GO_1_20)
		put(w, /*first line=*/1, 4);
	put(w, record->flags << 8 | /*nr_data=*/4 << 24, 4);
	for (size_t i = 0; i < ARRAY_SIZE(tail); i++)
		put(w, tail[i], 4);
}

static void put_node(struct writer *w, u32 name, u32 call)
{
	put(w, 0, 4);
	if (w->format.magic == GO_1_18)
		put(w, 0, 8);
	put(w, name, 4);
	put(w, call, 4);
	if (w->format.magic == GO_1_20)
		put(w, 0, 4);
}

/*
 * main.outer has 600 bytes and 8 of padding. It calls main.middle at offset 8, which
 * calls main.inner at 16, both inlined. Returns the offset of the tree that says so.
 */
static size_t write_table(struct writer *w)
{
	struct record outer = { .name = OUTER };
	struct record goexit = { .start = 608, .name = GOEXIT, .tree = NONE, .flags = 7 };
	size_t values, funcs, tree;

	put(w, w->format.magic, 6);
	put(w, w->format.insn_align, 1);
	put(w, w->format.word, 1);
	for (int i = 0; i < 8; i++)
		put(w, i ? 0 : /*nr_funcs=*/2, w->format.word);

	start_part(w, 3);
	put_bytes(w, NAMES, sizeof(NAMES));
	start_part(w, 4);
	put(w, NONE, 4);
	put(w, A_GO, 4);
	put(w, B_GO, 4);
	start_part(w, 5);
	put_bytes(w, FILES, sizeof(FILES));

	values = start_part(w, 6);
	put(w, 0, 1);
	outer.deltas = PUT_LIST(w, values, { 0, 4 }, { 40000, 596 }, { 0, 600 });
	outer.files = PUT_LIST(w, values, { 0, 24 }, { 1, 32 }, { 0, 600 });
	outer.lines = PUT_LIST(w, values, { 10, 8 }, { 11, 12 }, { 20, 16 }, { 21, 24 },
			       { 300, 32 },
			       { 12, 600 });
	outer.nodes = PUT_LIST(w, values, { -1, 12 }, { 0, 24 }, { 1, 32 }, { -1, 600 });
	goexit.deltas = PUT_LIST(w, values, { 0, 8 });

	funcs = start_part(w, 7);
	put(w, outer.start, 8);
	put(w, goexit.start, 8);
	put(w, goexit.start + 8, 4);
	put_at(w, funcs + 4, w->size - funcs);
	put_record(w, &outer);
	put_at(w, funcs + 12, w->size - funcs);
	put_record(w, &goexit);

	tree = w->size;
	put_node(w, MIDDLE, 8);
	put_node(w, INNER, 16);
	return tree;
}

/* All that the table says about an offset from its text. The caller frees it. */
static char *describe(const struct go_table *table, u64 offset)
{
	struct go_frame frames[GO_FRAMES_MAX];
	struct go_range delta;
	struct go_func func;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;

	if (go_table__find(table, TEXT + offset, &func)) {
		unsigned int nr = go_func__frames(&func, TEXT + offset, frames);

		fprintf(out, "%s/%u%s%s%s", func.name, (u32)(go_func__code_end(&func) - func.start),
			func.is_top ? " top" : "", func.writes_sp ? " sp" : "",
			func.is_asm ? " asm" : "");
		if (go_func__sp_delta(&func, TEXT + offset, &delta))
			fprintf(out, " +%d", delta.value);
		for (unsigned int i = 0; i < nr; i++)
			fprintf(out, " %s@%s:%u", frames[i].name,
				frames[i].file ?: "?", frames[i].line);
	}
	fclose(out);
	return text;
}

static bool says(const struct go_table *table, u64 offset, const char *expected)
{
	char *text = describe(table, offset);
	bool same = text && !strcmp(text, expected);

	if (!same)
		pr_debug("At %d: \"%s\" instead of \"%s\"\n", (int)offset, text ?: "", expected);
	free(text);
	return same;
}

static struct go_bytes bytes_from(const struct writer *w, size_t offset)
{
	return (struct go_bytes){ w->data + offset, w->size - offset };
}

static int test__lookups(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		s64 offset;
		const char *expected;
	} cases[] = {
		{ -1, "" },
		{ 0, "main.outer/600 +0 main.outer@a.go:10" },
		{ 4, "main.outer/600 +40000 main.outer@a.go:10" },
		{ 12, "main.outer/600 +40000 main.middle@a.go:20 main.outer@a.go:11" },
		{ 31,
		  "main.outer/600 +40000 main.inner@b.go:300 main.middle@a.go:21 main.outer@a.go:11"
		},
		{ 32, "main.outer/600 +40000 main.outer@a.go:12" },
		{ 599, "main.outer/600 +0 main.outer@a.go:12" },
		{ 600, "main.outer/600" },
		{ 608, "runtime.goexit/8 top sp asm +0" },
		{ 616, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct writer w = { .format = formats[i] };
		size_t tree = write_table(&w);
		struct go_table table;

		TEST_ASSERT_VAL("no table", !go_table__init(&table, bytes_from(&w, 0), TEXT));
		TEST_ASSERT_VAL("no tree", go_table__try_func_data(&table, bytes_from(&w, tree)));
		for (size_t j = 0; j < ARRAY_SIZE(cases); j++)
			TEST_ASSERT_VAL("wrong", says(&table, cases[j].offset, cases[j].expected));
	}
	return TEST_OK;
}

static int test__bad_trees(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const char *alone = "main.outer/600 +40000 main.outer@b.go:300";
	struct writer w = { .format = { GO_1_20, 8, 1 } };
	size_t tree = write_table(&w);
	struct go_table table;

	TEST_ASSERT_VAL("no table", !go_table__init(&table, bytes_from(&w, 0), TEXT));
	for (size_t offset = tree - 16; offset <= w.size; offset++) {
		bool taken = go_table__try_func_data(&table, bytes_from(&w, offset));

		TEST_ASSERT_VAL("other bytes taken for the tree", taken == (offset == tree));
	}
	TEST_ASSERT_VAL("frames without a tree", says(&table, 31, alone));

	/* Have main.inner called from within itself. */
	put_at(&w, w.size - 8, 28);
	TEST_ASSERT_VAL("no tree", go_table__try_func_data(&table, bytes_from(&w, tree)));
	TEST_ASSERT_VAL("frames from a cycle", says(&table, 31, alone));
	return TEST_OK;
}

static int test__other_formats(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct format others[] = {
		{ /*Go 1.16*/ 0xfffffffa, 8, 1 }, { /*big-endian*/ 0xf1ffffff, 8, 1 },
		{ 0xfffffff2, 8, 1 }, { GO_1_20, 5, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct writer w = { .format = others[i] };
		struct go_table table;

		write_table(&w);
		TEST_ASSERT_VAL("accepted", go_table__init(&table, bytes_from(&w, 0), TEXT));
		TEST_ASSERT_VAL("not left empty", says(&table, 0, ""));
	}
	return TEST_OK;
}

/* Is all that the table gives within its bytes, and within the function? */
static bool stays_in_bounds(const struct go_table *table, struct go_bytes bytes, u64 addr)
{
	struct go_frame frames[GO_FRAMES_MAX];
	struct go_func func;

	if (!go_table__find(table, addr, &func))
		return true;

	for (unsigned int nr = go_func__frames(&func, addr, frames); nr--; ) {
		if ((size_t)((const u8 *)strchr(frames[nr].name, '\0') - bytes.data) >= bytes.size)
			return false;
	}
	return func.start <= addr && addr < func.end && go_func__code_end(&func) <= func.end;
}

static int test__damage(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned int seed = 1, nr_read = 0;

	for (int i = 0; i < NR_DAMAGES; i++) {
		struct writer w = { .format = formats[i % ARRAY_SIZE(formats)] };
		size_t tree = write_table(&w);
		size_t size = i % 4 ? w.size : 1 + rand_r(&seed) % w.size;
		/* A copy of the exact size lets a sanitizer see any overrun. */
		u8 *copy = malloc(size);
		struct go_bytes bytes = { copy, size };
		struct go_table table;
		bool ok = true;

		TEST_ASSERT_VAL("no memory", copy);
		memcpy(copy, w.data, size);
		for (int nr = rand_r(&seed) % 4; nr; nr--)
			copy[rand_r(&seed) % size] = rand_r(&seed);

		nr_read += !go_table__init(&table, bytes, TEXT);
		if (tree < size)
			go_table__try_func_data(&table,
						(struct go_bytes){ copy + tree, size - tree });
		for (u64 offset = 0; offset < 640; offset += 7)
			ok &= stays_in_bounds(&table, bytes, TEXT + offset);
		free(copy);
		TEST_ASSERT_VAL("out of bounds", ok);
	}
	TEST_ASSERT_VAL("few tables were read", nr_read > NR_DAMAGES / 2);
	return TEST_OK;
}

static struct test_case tests__go_table[] = {
	TEST_CASE("Names, stack deltas, lines and inlined calls", lookups),
	TEST_CASE("Missing and circular trees of inlined calls", bad_trees),
	TEST_CASE("Unknown formats", other_formats),
	TEST_CASE("Damaged tables", damage),
	{ .name = NULL, }
};

struct test_suite suite__go_table = {
	.desc = "Go's function table",
	.test_cases = tests__go_table,
};

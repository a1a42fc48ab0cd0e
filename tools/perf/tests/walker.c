// SPDX-License-Identifier: GPL-2.0
/* The parts of the BPF walker that run in user space, and need no BPF. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "sample.h"
#include "tests.h"
#include "unwind-cfi/dump.h"
#include "unwind-stack.h"
#include "walker/compare.h"
#include "walker/image.h"
#include "walker/store.h"

#define PAGE		4096
#define NR_PAGES	6

static int add_piece(struct walk_store *store, struct kernel_walk **partial, s32 offset,
		     const void *data, u32 size)
{
	u64 record[(sizeof(struct walk_piece) + PAGE) / sizeof(u64)];
	struct walk_piece *piece = (void *)record;

	piece->offset = offset;
	piece->size = size;
	memcpy(piece->data, data, size);
	return walk_store__add(store, partial, piece, sizeof(*piece) + size);
}

static void add_walk(struct walk_store *store, u32 tid, u64 time, u64 sp)
{
	struct walk_end end = { .tid = tid, .time = time, .sp = sp };
	struct kernel_walk *partial = NULL;

	walk_store__add(store, &partial, &end, sizeof(end));
}

/* The time of the walk that a sample gets; 0 if it gets none. */
static u64 take(struct walk_store *store, u32 tid, u64 time, u64 sp)
{
	struct walk_id id = { .tid = tid, .time = time, .sp = sp };
	struct kernel_walk *walk = walk_store__take(store, &id);
	u64 found = walk ? walk->end.time : 0;

	kernel_walk__delete(walk);
	return found;
}

static int test__walker_pairs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct walk_store store = { .exact_times = true };
	struct walk_end end = { .tid = 1, .time = 50, .nr_records = 1 };
	struct kernel_walk *walk = NULL;
	const u64 word = 1;

	add_walk(&store, 1, 20, 8);
	add_walk(&store, 2, 10, 8);
	add_walk(&store, 1, 10, 8);
	TEST_ASSERT_VAL("by thread and time", take(&store, 2, 10, 8) == 10);
	TEST_ASSERT_VAL("only once", !take(&store, 2, 10, 8));
	TEST_ASSERT_VAL("not that of a lost sample", !take(&store, 1, 15, 8));
	TEST_ASSERT_VAL("not with other registers", !take(&store, 1, 20, 16));

	store.exact_times = false;
	add_walk(&store, 2, 21, 8);
	add_walk(&store, 1, 30, 16);
	TEST_ASSERT_VAL("the thread's last before", take(&store, 1, 22, 8) == 20);
	TEST_ASSERT_VAL("not one before that", !take(&store, 1, 31, 8));
	TEST_ASSERT_VAL("those of lost samples go", !take(&store, 3, 1ULL << 32, 8) && !store.size);

	add_piece(&store, &walk, 0, &word, sizeof(word));
	add_piece(&store, &walk, 8, &word, sizeof(word));
	walk_store__add(&store, &walk, &end, sizeof(end));
	walk = walk_store__take(&store, &(struct walk_id){ .tid = 1, .time = 50 });
	TEST_ASSERT_VAL("no pieces of another walk", walk && list_empty(&walk->records));
	kernel_walk__delete(walk);
	return TEST_OK;
}

/* Every read gives what the stack held, or fails; and it fails only outside what was sent. */
static bool reads_true(const struct stack_dump *drawn, const u8 *memory, const bool *sent,
		       unsigned int sp)
{
	const struct unwind_dump dump = { sp, drawn->size, (const void *)drawn->data };

	for (unsigned int addr = sp; addr + sizeof(u64) <= NR_PAGES * PAGE; addr += sizeof(u64)) {
		bool whole = sent[addr] && sent[addr + sizeof(u64) - 1];
		u64 word;

		if (unwind_dump__read(&dump, addr, sizeof(word), &word) != whole ||
		    (whole && memcmp(&word, memory + addr, sizeof(word)))) {
			pr_debug("FAILED: at %u, from %u\n", addr, sp);
			return false;
		}
	}
	return true;
}

/* As the kernel does: some words if the stack is aligned, and then some pages. */
static struct kernel_walk *send_some(const u8 *memory, bool *sent, unsigned int sp,
				     unsigned int *seed)
{
	unsigned int addr = sp, first_page = rand_r(seed) % NR_PAGES * PAGE;
	struct kernel_walk *walk = NULL;
	struct walk_store store = {};
	struct walk_end end = {};

	while (sp % sizeof(u64) == 0 && addr < first_page) {
		unsigned int size = (1 + rand_r(seed) % WALK_SAVED_MAX) * sizeof(u64);

		add_piece(&store, &walk, addr - sp, memory + addr, size);
		memset(sent + addr, true, size);
		end.nr_records++;
		addr += size + rand_r(seed) % 100 * sizeof(u64);
	}
	for (addr = first_page; addr < NR_PAGES * PAGE; addr += PAGE) {
		if (rand_r(seed) % 3 == 0)
			continue;

		add_piece(&store, &walk, addr - sp, memory + addr, PAGE);
		memset(sent + addr, true, PAGE);
		end.nr_records++;
	}
	walk_store__add(&store, &walk, &end, sizeof(end));
	walk = walk_store__take(&store, &(struct walk_id){});
	walk_store__exit(&store);
	return walk;
}

static int test__walker_holes(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct stack_image image = {};
	unsigned int seed = 1;
	bool ok = true;

	for (int round = 0; round < 200 && ok; round++) {
		unsigned int sp = rand_r(&seed) % (PAGE / 4) * 4;
		bool sent[NR_PAGES * PAGE] = {};
		u8 memory[NR_PAGES * PAGE];
		struct stack_dump top = { .data = (char *)memory + sp }, dump;
		struct kernel_walk *walk;

		for (size_t i = 0; i < sizeof(memory); i++)
			memory[i] = rand_r(&seed);
		top.size = round % 2 * 1024;
		memset(sent + sp, true, top.size);

		walk = send_some(memory, sent, sp, &seed);
		ok = walk && !stack_image__draw(&image, walk, &top, &dump) &&
		     reads_true(&dump, memory, sent, sp);
		if (ok)
			stack_image__erase(&image, walk, &top);
		kernel_walk__delete(walk);
	}
	stack_image__exit(&image);
	return ok ? TEST_OK : TEST_FAIL;
}

/* A letter is a frame of 16 bytes; a capital has the origin "fp". A last '.' is a root. */
static void parse_stack(struct unwind_stack *stack, const char *text)
{
	unwind_stack__init(stack, 16);
	for (; *text && *text != '.'; text++) {
		enum callchain_origin origin = *text < 'a' ? CALLCHAIN_ORIGIN_FP :
							     CALLCHAIN_ORIGIN_CFI;
		struct unwind_frame *frame = unwind_stack__push(stack, *text | 0x20, origin, false);

		frame->cfa = 16 * stack->nr;
	}
	stack->stop = *text ? CALLCHAIN_STOP_ROOT : CALLCHAIN_STOP_DUMP_END;
}

static int test__walker_compare(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *dumped, *walked;
		unsigned int frames_in_dump;
		bool agree;
	} cases[] = {
		{ "abc.", "abc.", 9, true },
		{ "abc.", "axc.", 9, false },
		{ "abc.", "aBc.", 9, false },
		{ "abc.", "ab", 9, false },
		{ "abc.", "abc", 9, false },
		{ "abc", "abcd.", 9, false },
		{ "abc", "abcd.", 2, true },
		{ "abcD", "abcde.", 2, true },
		{ "abcX", "abcde.", 2, false },
		{ "abcD.", "abcde.", 2, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct unwind_stack dumped, walked;
		bool agree;

		parse_stack(&dumped, cases[i].dumped);
		parse_stack(&walked, cases[i].walked);
		agree = unwind_stack__bears_out(&dumped, 16 * cases[i].frames_in_dump, &walked);
		TEST_ASSERT_VAL(cases[i].walked, agree == cases[i].agree);
	}
	return TEST_OK;
}

static struct test_case tests__walker[] = {
	TEST_CASE("A sample gets its own walk", walker_pairs),
	TEST_CASE("What was not sent cannot be read", walker_holes),
	TEST_CASE("Walks are held against dumps", walker_compare),
	{ .name = NULL, }
};

struct test_suite suite__walker = {
	.desc = "Walked stacks in user space",
	.test_cases = tests__walker,
};

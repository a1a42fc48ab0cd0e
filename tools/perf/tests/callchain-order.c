// SPDX-License-Identifier: GPL-2.0
/* What is kept in a tree needs one order, whatever mix of inlined and real functions it is. */
#include <stdlib.h>
#include <linux/kernel.h>

#include "callchain.h"
#include "debug.h"
#include "sort.h"
#include "symbol.h"
#include "tests.h"

#define NR_FRAMES	48

/* Real functions, inlined ones and bare addresses, with names in another order than addresses. */
static struct symbol *symbols[NR_FRAMES];

static int with_symbols(int (*check)(void))
{
	bool had_callchains = symbol_conf.use_callchain;
	int ret;

	for (int i = 0; i < NR_FRAMES; i++) {
		char name[] = { 'A' + i * 7 % NR_FRAMES, 0 };

		symbols[i] = i % 3 ? symbol__new(i * 0x100, 0x80, 0, 0, name) : NULL;
		if (symbols[i])
			symbol__set_inlined(symbols[i], i % 3 == 2);
	}
	symbol_conf.use_callchain = true;
	ret = check();
	symbol_conf.use_callchain = had_callchains;
	for (int i = 0; i < NR_FRAMES; i++) {
		if (symbols[i])
			symbol__delete(symbols[i]);
	}
	return ret;
}

/* Add a sample whose stack has the @depth frames from number @first on. */
static int add_sample(struct callchain_root *root, int first, int depth, u64 period)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();

	callchain_cursor_reset(cursor);
	for (int i = first; i < first + depth; i++) {
		struct map_symbol ms = { .sym = symbols[i] };

		if (callchain_cursor_append(cursor, i * 0x100, &ms, false, NULL, 0, 0, 0, NULL))
			return -1;
	}
	return callchain_append(root, cursor, period);
}

static int check_children(void)
{
	struct callchain_root root = {};
	unsigned int seed = 1;
	int err = 0, nr = 0;

	callchain_init(&root);
	for (int i = 0; !err && i < 50 * NR_FRAMES; i++)
		err = add_sample(&root, rand_r(&seed) % NR_FRAMES, 1, 1);
	for (struct rb_node *child = rb_first(&root.node.rb_root_in); child; child = rb_next(child))
		nr++;
	free_callchain(&root);

	TEST_ASSERT_EQUAL("a child for each frame", err ?: nr, NR_FRAMES);
	return TEST_OK;
}

static int test__children(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_children);
}

static int check_decay(void)
{
	struct callchain_root root = {};
	int err = 0, hits;

	callchain_init(&root);
	for (int depth = 1; !err && depth <= 4; depth++)
		err = add_sample(&root, 0, depth, 8);
	decay_callchain(&root);
	hits = root.node.children_hit;
	free_callchain(&root);

	TEST_ASSERT_EQUAL("the hits below the root", err ?: hits, 4 * 7);
	return TEST_OK;
}

static int test__decay(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_decay);
}

static bool is_before(int a, int b)
{
	return symbols[a] && symbols[b] && _sort__sym_cmp(symbols[a], symbols[b]) < 0;
}

static int check_sort_key(void)
{
	for (int a = 0; a < NR_FRAMES; a++) {
		for (int b = 0; b < NR_FRAMES; b++) {
			for (int c = 0; is_before(a, b) && c < NR_FRAMES; c++)
				TEST_ASSERT_VAL("transitive", !is_before(b, c) || is_before(a, c));
		}
	}
	return TEST_OK;
}

static int test__sort_key(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_symbols(check_sort_key);
}

static struct test_case tests__callchain_order[] = {
	TEST_CASE("A node has one child for each frame", children),
	TEST_CASE("Decay keeps the hits of all descendants", decay),
	TEST_CASE("The sort key of symbols is an order", sort_key),
	{ .name = NULL, }
};

struct test_suite suite__callchain_order = {
	.desc = "Order and decay of call graphs",
	.test_cases = tests__callchain_order,
};

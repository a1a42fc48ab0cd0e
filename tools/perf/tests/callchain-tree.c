// SPDX-License-Identifier: GPL-2.0
/* Appending, merging and growing on demand must all give the same call graph. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "callchain.h"
#include "callchain-paths/paths.h"
#include "debug.h"
#include "symbol.h"
#include "tests.h"

#define NR_FUNCTIONS	6
#define NR_SAMPLES	300
#define NR_SEEDS	20

enum { APPENDED, MERGED, GROWN, MERGED_HALF, GROWN_HALF, NR_TREES };

static struct symbol *functions[NR_FUNCTIONS];

/* Real functions, inlined ones and bare addresses, in stacks that often share long runs. */
static int fill_cursor(struct callchain_cursor *cursor, unsigned int *seed)
{
	struct unwind_frame frame = { .origin = CALLCHAIN_ORIGIN_CFI, .is_activation = true };
	int depth = 1 + rand_r(seed) % 40, err = 0;

	callchain_cursor_reset(cursor);
	for (int i = 0; !err && i < depth; i++) {
		int pick = rand_r(seed) % 10 ? i % NR_FUNCTIONS : rand_r(seed) % (NR_FUNCTIONS + 2);
		struct map_symbol ms = { .sym = pick < NR_FUNCTIONS ? functions[pick] : NULL };

		if (rand_r(seed) % 8 == 0)
			frame.origin = rand_r(seed) % CALLCHAIN_ORIGIN_MAX;
		frame.ip = ms.sym ? rand_r(seed) % 16 : pick;
		err = callchain_cursor_append_frame(cursor, &frame, &ms, false, NULL, 0, 0, 0,
						    NULL);
	}
	return err;
}

static int fill_trees(struct callchain_root *trees, struct callchain_paths *paths,
		      unsigned int seed)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();

	for (int i = 0; i < NR_SAMPLES; i++) {
		u64 period = 1 + rand_r(&seed) % 4;

		if (fill_cursor(cursor, &seed) ||
		    callchain_append(&trees[APPENDED], cursor, period) ||
		    callchain_append(&trees[i % 2 ? MERGED : MERGED_HALF], cursor, period) ||
		    callchain_paths__begin(paths, cursor, &trees[i % 2 ? GROWN : GROWN_HALF]) ||
		    callchain_paths__commit(paths, period))
			return -1;
	}
	return callchain_merge(&trees[MERGED], &trees[MERGED_HALF]) ?:
	       callchain_merge(&trees[GROWN], &trees[GROWN_HALF]);
}

static void print_path(struct callchain_node *node, struct callchain_node *end, unsigned int *depth,
		       FILE *fp)
{
	char name[64], mark[CALLCHAIN_MARK_SIZE];
	struct callchain_list *entry;

	if (callchain_param.mode == CHAIN_FLAT && node->parent)
		print_path(node->parent, end, depth, fp);

	list_for_each_entry(entry, &node->val, list) {
		callchain_node__mark(end, entry, (*depth)++, mark);
		fprintf(fp, " %s%s", callchain_list__sym_name(entry, name, sizeof(name), false),
			mark);
	}
}

static void print_nodes(struct rb_root *sorted, FILE *fp)
{
	for (struct rb_node *nd = rb_first(sorted); nd; nd = rb_next(nd)) {
		struct callchain_node *node = rb_entry(nd, struct callchain_node, rb_node);
		unsigned int depth = 0;

		fprintf(fp, "(%" PRIu64 "+%" PRIu64 " %u+%u", node->hit, node->children_hit,
			node->count, node->children_count);
		print_path(node, node, &depth, fp);
		if (callchain_param.mode != CHAIN_FLAT)
			print_nodes(&node->rb_root, fp);
		fputs(")\n", fp);
	}
}

static char *print_tree(struct callchain_root *tree, u64 min_hit)
{
	struct rb_root sorted;
	char *text = NULL;
	size_t size;
	FILE *fp = open_memstream(&text, &size);

	if (!fp)
		return NULL;

	callchain_param.sort(&sorted, tree, min_hit, &callchain_param);
	fprintf(fp, "depth %" PRIu64 "\n", tree->max_depth);
	print_nodes(&sorted, fp);
	fclose(fp);
	return text;
}

static bool trees_agree(struct callchain_root *trees, u64 min_hit)
{
	char *wanted;
	bool same;

	callchain_param.min_percent = min_hit;
	wanted = print_tree(&trees[APPENDED], min_hit);
	same = wanted && (min_hit || strchr(wanted, '['));

	for (int i = MERGED; same && i <= GROWN; i++) {
		char *got = print_tree(&trees[i], min_hit);

		same = got && !strcmp(got, wanted);
		if (got && !same)
			pr_debug("Tree %d at a limit of %" PRIu64 ":\n%s\ninstead of:\n%s\n",
				 i, min_hit, got, wanted);
		free(got);
	}
	free(wanted);
	return same;
}

static bool check_seed(unsigned int seed)
{
	struct callchain_paths *paths = callchain_paths__new();
	struct callchain_root trees[NR_TREES];
	bool ok;

	memset(trees, 0, sizeof(trees));
	for (int i = 0; i < NR_TREES; i++)
		callchain_init(&trees[i]);

	/* The limit is lowered and raised, as in the TUI. */
	ok = paths && !fill_trees(trees, paths, seed) && trees_agree(trees, 20) &&
	     trees_agree(trees, 4) && trees_agree(trees, 0) && trees_agree(trees, 9);

	for (int i = 0; i < NR_TREES; i++)
		free_callchain(&trees[i]);
	callchain_paths__delete(paths);
	return ok;
}

static int test__callchain_tree(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const enum chain_mode modes[] = { CHAIN_GRAPH_ABS, CHAIN_GRAPH_REL, CHAIN_FLAT };
	const struct callchain_param saved = callchain_param;
	const bool use_callchain = symbol_conf.use_callchain;
	bool ok = true;

	for (int i = 0; ok && i < NR_FUNCTIONS; i++) {
		char name[] = { 'a' + i * 5 % NR_FUNCTIONS, '\0' };

		functions[i] = symbol__new(i * 2, 2, 0, 0, name);
		ok = functions[i];
		if (ok)
			symbol__set_inlined(functions[i], i % 2);
	}

	symbol_conf.use_callchain = true;
	for (unsigned int i = 0; ok && i < NR_SEEDS * ARRAY_SIZE(modes); i++) {
		callchain_param = callchain_param_default;
		callchain_param.mode = modes[i % ARRAY_SIZE(modes)];
		ok = !callchain_register_param(&callchain_param) && check_seed(i);
	}

	callchain_param = saved;
	symbol_conf.use_callchain = use_callchain;
	for (int i = 0; i < NR_FUNCTIONS && functions[i]; i++)
		symbol__delete(functions[i]);
	return ok ? TEST_OK : TEST_FAIL;
}

DEFINE_SUITE("Call graphs: appended, merged and grown on demand", callchain_tree);

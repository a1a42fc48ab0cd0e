// SPDX-License-Identifier: GPL-2.0
/* --branch-history: from a sample to the merge, and from there to the cursor. */
#include "branch-history/history.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "branch.h"
#include "callchain.h"
#include "code/flow.h"
#include "debug.h"
#include "evsel.h"
#include "machine.h"
#include "maps.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "unwind-cfi/arch.h"

/* Hardly any run of code without a taken branch is longer. */
#define STRAIGHT_MAX	1024

bool perf_sample__shows_history(const struct perf_sample *sample)
{
	return callchain_param.branch_callstack && sample->branch_stack &&
	       !evsel__has_branch_callstack(sample->evsel);
}

bool branch_history__by_function(void)
{
	return callchain_param.branch_callstack && callchain_param.key == CCKEY_FUNCTION;
}

static enum branch_kind kind_by_type(unsigned int type)
{
	switch (type) {
	case PERF_BR_CALL:
	case PERF_BR_IND_CALL:
	case PERF_BR_COND_CALL:
		return BRANCH_KIND_CALL;
	case PERF_BR_RET:
	case PERF_BR_COND_RET:
		return BRANCH_KIND_RETURN;
	case PERF_BR_COND:
	case PERF_BR_UNCOND:
	case PERF_BR_IND:
		return BRANCH_KIND_JUMP;
	default:
		return BRANCH_KIND_UNKNOWN;
	}
}

#ifdef HAVE_LIBDW_SUPPORT
static void branch_record__decode(struct branch_record *branch, struct maps *maps, u16 e_machine)
{
	const struct code code = { maps, unwind_arch__find(e_machine) };
	struct code_insn insn = code__insn(&code, branch->from);

	/* If it goes elsewhere than it says, it was interrupted before it ran. */
	if (insn.target && insn.target != branch->to)
		return;

	branch->len = insn.len;
	if (insn.op == CODE_CALL)
		branch->kind = BRANCH_KIND_CALL;
	else if (insn.op == CODE_RET)
		branch->kind = BRANCH_KIND_RETURN;
	else if (insn.op == CODE_JUMP || insn.op == CODE_COND)
		branch->kind = BRANCH_KIND_JUMP;
}
#else
static void branch_record__decode(struct branch_record *branch __maybe_unused,
				  struct maps *maps __maybe_unused, u16 e_machine __maybe_unused)
{
}
#endif

/* Slots that are empty, and addresses that the recorder may not see, are all zeros or ones. */
static u64 known_address(u64 addr)
{
	return addr < PERF_CONTEXT_MAX ? addr : 0;
}

static unsigned int read_branches(struct branch_record *branches, struct thread *thread,
				  struct perf_sample *sample)
{
	struct branch_entry *entries = perf_sample__branch_entries(sample);
	u16 e_machine = unwind__e_machine(thread, sample);
	struct maps *maps = thread__maps(thread);
	struct machine *machine = maps__machine(maps);
	unsigned int nr = 0;

	for (u64 i = 0; i < sample->branch_stack->nr; i++) {
		struct branch_record branch = {
			.from = known_address(entries[i].from),
			.to = known_address(entries[i].to),
			.flags = &entries[i].flags,
			.kind = kind_by_type(entries[i].flags.type),
			.len = e_machine == EM_AARCH64 ? 4 : 0,
		};

		branch.from_user = branch.from && !machine__kernel_ip(machine, branch.from);
		if (branch.from_user && !machine__kernel_ip(machine, branch.to) &&
		    (e_machine == EM_X86_64 || e_machine == EM_386))
			branch_record__decode(&branch, maps, e_machine);
		if (branch.from || branch.to)
			branches[nr++] = branch;
	}
	return nr;
}

/* The branch records of a precise sample may go on past its IP, which the stack does not. */
static void mark_late_branches(struct branch_record *branches, unsigned int nr, u64 ip)
{
	u64 end = ~0ULL;

	for (unsigned int i = 0; i < nr; end = branches[i++].from) {
		if (ip - branches[i].to > STRAIGHT_MAX || ip > end)
			continue;

		while (i--)
			branches[i].kind = BRANCH_KIND_LATE;
		return;
	}
}

int branch_history__init(struct branch_history *history, struct unwind_stack *stack,
			 struct thread *thread, struct perf_sample *sample)
{
	size_t nr = sample->branch_stack->nr;
	int ret;

	if (!stack->nr && sample->ip) {
		struct unwind_frame *frame;

		frame = unwind_stack__push(stack, sample->ip, CALLCHAIN_ORIGIN_IP, true);
		if (frame)
			frame->cpumode = sample->cpumode;
	}

	*history = (struct branch_history){
		.entries = calloc(stack->nr + 2 * nr + 1, sizeof(*history->entries)),
		.branches = calloc(nr + 1, sizeof(*history->branches)),
	};
	if (!history->entries || !history->branches)
		return -ENOMEM;

	nr = read_branches(history->branches, thread, sample);
	if ((sample->misc & PERF_RECORD_MISC_EXACT_IP) && stack->nr &&
	    stack->frames->ip == sample->ip && stack->frames->origin == CALLCHAIN_ORIGIN_IP)
		mark_late_branches(history->branches, nr, sample->ip);

	ret = branch_history__merge(history->entries, stack, history->branches, nr,
				    /*fold_loops=*/!branch_history__by_function());
	history->nr = max(ret, 0);
	return min(ret, 0);
}

void branch_history__exit(struct branch_history *history)
{
	zfree(&history->entries);
	zfree(&history->branches);
}

static bool same_function(const struct callchain_cursor_node *a,
			  const struct callchain_cursor_node *b)
{
	const struct symbol *x = a->ms.sym, *y = b->ms.sym;

	if (!x || !y)
		return !x && !y && a->ip == b->ip;

	/* Each address has symbols of its own for what was inlined there. */
	return x == y || (symbol__inlined(x) && symbol__inlined(y) && !strcmp(x->name, y->name));
}

/* The number of nodes that the address at the start of @nodes has: one, and its inlines. */
static size_t address_len(struct callchain_cursor_node **nodes, size_t nr)
{
	size_t len = 1;

	while (len < nr && nodes[len - 1]->ms.sym && symbol__inlined(nodes[len - 1]->ms.sym))
		len++;
	return len;
}

/*
 * Of neighbours that are alike, keep the frames, or else the first. They are
 * single nodes, or whole addresses. What is dropped ends up past the result.
 */
static size_t drop_repeats(struct callchain_cursor_node **nodes, size_t nr, bool addresses)
{
	size_t kept = 0, last_len = 0;

	for (size_t i = 0, len; i < nr; i += len) {
		bool alike;

		len = addresses ? address_len(nodes + i, nr - i) : 1;
		alike = len == last_len;
		for (size_t j = 0; alike && j < len; j++)
			alike = same_function(nodes[kept - len + j], nodes[i + j]);

		if (alike && nodes[i]->origin == CALLCHAIN_ORIGIN_LBR)
			continue;
		if (alike && nodes[kept - 1]->origin == CALLCHAIN_ORIGIN_LBR)
			kept -= len;

		for (size_t j = 0; j < len; j++, kept++) {
			struct callchain_cursor_node *node = nodes[i + j];

			nodes[i + j] = nodes[kept];
			nodes[kept] = node;
		}
		last_len = len;
	}
	return kept;
}

static int callchain_cursor__drop_repeats(struct callchain_cursor *cursor)
{
	struct callchain_cursor_node **nodes = calloc(cursor->nr + 1, sizeof(*nodes));
	struct callchain_cursor_node *node = cursor->first, **link = &cursor->first;
	bool callee = callchain_param.order == ORDER_CALLEE;
	size_t nr = cursor->nr, kept;

	if (!nodes)
		return -ENOMEM;

	/* Work from the leaf in either order, so that the one mirrors the other. */
	for (size_t i = 0; i < nr; i++, node = node->next)
		nodes[callee ? i : nr - 1 - i] = node;

	kept = drop_repeats(nodes, nr, /*addresses=*/true);
	kept = drop_repeats(nodes, kept, /*addresses=*/false);

	/* The nodes that were dropped join the spare ones, which hold no references. */
	for (size_t i = 0; i < nr; i++) {
		*link = nodes[callee || i >= kept ? i : kept - 1 - i];
		if (i >= kept)
			map_symbol__exit(&(*link)->ms);
		link = &(*link)->next;
		if (i + 1 == kept)
			cursor->last = link;
	}
	*link = node;
	cursor->nr = kept;
	free(nodes);
	return 0;
}

int callchain_cursor__finish_history(struct callchain_cursor *cursor)
{
	struct callchain_cursor_node *node, *frame = NULL;
	int err = branch_history__by_function() ? callchain_cursor__drop_repeats(cursor) : 0;

	/* Each branch gets its mark. The frames get those that they would without branches. */
	node = cursor->first;
	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		node->seam = node->origin == CALLCHAIN_ORIGIN_LBR;
		if (node->seam)
			continue;

		node->seam = !frame || frame->origin != node->origin;
		if (frame)
			frame->seam |= node->seam;
		frame = node;
	}
	return err;
}

const char *branch_history__role(const struct callchain_list *entry)
{
	if (!callchain_param.branch_callstack)
		return NULL;
	if (branch_history__by_function())
		return "";
	if (!callchain_marks__has(&entry->marks, CALLCHAIN_ORIGIN_LBR))
		return " (calltrace)";

	/* Of the functions that are inlined at an address, one stands for the branch. */
	if (!entry->branch_count)
		return "";
	return entry->brtype_stat && entry->brtype_stat->branch_to ? " to" : " from";
}

int branch_history__option(const struct option *opt, const char *arg, int unset)
{
	*(bool *)opt->value = !unset;
	if (!arg)
		return 0;

	if (!strcmp(arg, "function")) {
		callchain_param.key = CCKEY_FUNCTION;
	} else if (!strcmp(arg, "line")) {
		callchain_param.key = CCKEY_ADDRESS;
	} else {
		pr_err("--branch-history takes 'line' or 'function', not '%s'.\n", arg);
		return -1;
	}
	callchain_param.key_set = true;
	return 0;
}

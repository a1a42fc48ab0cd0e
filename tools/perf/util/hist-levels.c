// SPDX-License-Identifier: GPL-2.0
#include "hist-levels.h"

#include <errno.h>
#include <stdlib.h>

#include <linux/kernel.h>

#include "hist.h"
#include "sort.h"
#include "symbol_conf.h"
#include "util.h"

/* In stat_acc, an entry's own total comes first, and then its credit at each depth. */
#define FIRST_CREDIT	1

/*
 * Scratch space for the current sample: the entries that it has met, less those
 * that lie under the same nodes as an earlier one, and so can tell nothing new.
 */
static struct {
	struct hist_entry **entries;
	size_t nr, alloc;
} met;

static bool hists__cumulates_levels(const struct hists *hists)
{
	return symbol_conf.report_hierarchy && hists->cumul_sample;
}

unsigned int hists__nr_stat_acc(const struct hists *hists)
{
	if (!hists || !hists__cumulates_levels(hists))
		return FIRST_CREDIT;
	return FIRST_CREDIT + hists->nr_hpp_node;
}

/* How many nodes, from the top of the hierarchy, @a and @b are both under. */
static int shared_levels(struct hist_entry *a, struct hist_entry *b)
{
	struct perf_hpp_list_node *node;
	struct perf_hpp_fmt *fmt;
	int depth = 0;

	list_for_each_entry(node, &a->hists->hpp_formats, list) {
		if (!node->level || node->skip)
			continue;
		perf_hpp_list__for_each_sort_list(&node->hpp, fmt) {
			if (a != b && fmt->collapse(fmt, a, b))
				return depth;
		}
		depth++;
	}
	return depth;
}

static int note_met(struct hist_entry *he)
{
	if (realloc_array_as_needed(met.entries, met.alloc, met.nr, NULL))
		return -ENOMEM;

	met.entries[met.nr++] = he;
	return 0;
}

int hist_entry__credit_levels(struct hist_entry *he, u64 period, u64 latency, bool first)
{
	int levels, shared = 0;

	if (!hists__cumulates_levels(he->hists))
		return 0;

	if (first)
		met.nr = 0;
	/* An entry shares every level with itself, and with another all but the leaf at most. */
	levels = shared_levels(he, he);
	for (size_t i = 0; i < met.nr && shared < levels - 1; i++)
		shared = max(shared, shared_levels(met.entries[i], he));

	/* The nodes that it shares have counted this sample already. */
	for (int depth = shared; depth < levels; depth++) {
		he->stat_acc[FIRST_CREDIT + depth].period += period;
		he->stat_acc[FIRST_CREDIT + depth].latency += latency;
	}
	return shared < levels - 1 ? note_met(he) : 0;
}

void hist_entry__add_credit(struct hist_entry *node, const struct hist_entry *he, int depth)
{
	if (!hists__cumulates_levels(he->hists))
		return;

	node->stat_acc->period += he->stat_acc[FIRST_CREDIT + depth].period;
	node->stat_acc->latency += he->stat_acc[FIRST_CREDIT + depth].latency;
}

// SPDX-License-Identifier: GPL-2.0
#include "hist-levels.h"

#include <errno.h>
#include <stdlib.h>

#include <linux/kernel.h>

#include "hist.h"
#include "sort.h"
#include "symbol_conf.h"

/* The entries of the current sample that were first under a node other than a leaf. */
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
	return 1 + (hists && hists__cumulates_levels(hists) ? hists->nr_hpp_node : 0);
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

int hist_entry__credit_levels(struct hist_entry *he, u64 period, u64 latency, bool first)
{
	int levels, shared = 0;

	if (!hists__cumulates_levels(he->hists))
		return 0;

	if (first)
		met.nr = 0;
	levels = shared_levels(he, he);
	for (size_t i = 0; i < met.nr && shared < levels - 1; i++)
		shared = max(shared, shared_levels(met.entries[i], he));

	for (int depth = shared; depth < levels; depth++) {
		he->stat_acc[1 + depth].period += period;
		he->stat_acc[1 + depth].latency += latency;
	}
	if (shared >= levels - 1)
		return 0;

	if (met.nr == met.alloc) {
		size_t alloc = met.alloc * 2 + 16;
		struct hist_entry **entries = reallocarray(met.entries, alloc, sizeof(*entries));

		if (!entries)
			return -ENOMEM;
		met.entries = entries;
		met.alloc = alloc;
	}
	met.entries[met.nr++] = he;
	return 0;
}

void hist_entry__add_credit(struct hist_entry *node, const struct hist_entry *he, int depth)
{
	if (!hists__cumulates_levels(he->hists))
		return;

	node->stat_acc->period += he->stat_acc[1 + depth].period;
	node->stat_acc->latency += he->stat_acc[1 + depth].latency;
}

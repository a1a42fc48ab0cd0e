/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HIST_LEVELS_H
#define __PERF_HIST_LEVELS_H

/**
 * DOC: Children in a hierarchy
 *
 * A stack passes through many functions of one dso, so the Children of a dso is
 * not the sum of theirs. For each level of the hierarchy, a sample is therefore
 * credited only to the first entry that it meets under a node of that level.
 * Those credits follow the entry's own total in its stat_acc, and do add up.
 */

#include <stdbool.h>

#include <linux/types.h>

struct hist_entry;
struct hists;

/* How many struct he_stat there are at the stat_acc of an entry of @hists. */
unsigned int hists__nr_stat_acc(const struct hists *hists);

/**
 * hist_entry__credit_levels() - Note that a sample has been cumulated in an entry.
 * @he: The entry.
 * @period: The period of the sample.
 * @latency: Its latency.
 * @first: Whether @he is the sample's first entry. Samples come one at a time.
 *
 * Return: 0 or -ENOMEM.
 */
int hist_entry__credit_levels(struct hist_entry *he, u64 period, u64 latency, bool first);

/* Add the credit of @he to @node, which is above it at @depth in the hierarchy. */
void hist_entry__add_credit(struct hist_entry *node, const struct hist_entry *he, int depth);

#endif /* __PERF_HIST_LEVELS_H */

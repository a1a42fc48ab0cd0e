/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HIST_HINTS_H
#define __PERF_HIST_HINTS_H

#include <stdbool.h>

struct addr_location;
struct hist_entry;
struct hists;

/**
 * DOC: Hints to entries
 *
 * A cumulative report looks up every frame of every sample, and most of them recur. So
 * the entries that were found lately are kept by a hash of their function and command.
 * A hint may be to any entry of the tree that samples are added to, and is checked.
 */

/* Where the hint for an entry like @entry is. NULL if there is no memory. */
struct hist_entry **hists__hint(struct hists *hists, const struct hist_entry *entry);

/*
 * The entry of a frame at @al, if a hint leads to one that is plainly it. This compares
 * no sort keys, and so returns NULL unless they are among the command, dso and symbol.
 */
struct hist_entry *hists__recall(struct hists *hists, const struct addr_location *al,
				 bool is_filtered);

/* An entry is leaving the tree. */
void hists__drop_hints(struct hists *hists);

#endif /* __PERF_HIST_HINTS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_XREFS_H
#define __PERF_CODE_XREFS_H

#include "code/text.h"

/**
 * struct code_xrefs - Who calls or jumps where. It starts with all but @text zero.
 * @text: The code, all of which the first question searches.
 * @searched: That has been done.
 * @calls: One direct call for each place that is called.
 * @jumps: The jumps that go far.
 */
struct code_xrefs {
	const struct code_text *text;
	bool searched;
	/* A target's offset in the high half, and the branch's in the low one. Sorted. */
	struct xref_list {
		u64 *entries;
		size_t nr, alloc;
	} calls, jumps;
};

void code_xrefs__exit(struct code_xrefs *xrefs);

/* The last address up to and with @addr that is called; 0 if there is none. */
u64 code_xrefs__last_called(struct code_xrefs *xrefs, u64 addr);
/* The first after @addr; the end of the text if there is none. */
u64 code_xrefs__next_called(struct code_xrefs *xrefs, u64 addr);

/* A jump to @addr from outside the range of @low to @high, as to a cold part; or 0. */
u64 code_xrefs__jump_to(struct code_xrefs *xrefs, u64 addr, u64 low, u64 high);

#endif /* __PERF_CODE_XREFS_H */

// SPDX-License-Identifier: GPL-2.0
#include "callchain-paths/defer.h"

#include <linux/perf_event.h>

#include "callchain-paths/internal.h"
#include "hist.h"

/* The tails of @he if its graph is deeper than any that the kernel records; else NULL. */
static struct callchain_tails *hist_entry__deep_tails(struct hist_entry *he)
{
	if (!hist_entry__has_callchains(he) || he->callchain->max_depth <= PERF_MAX_STACK_DEPTH)
		return NULL;

	return he->callchain->tails;
}

void hist_entry__sort_callchain(struct hist_entry *he, u64 min_hit)
{
	struct callchain_tails *tails = hist_entry__deep_tails(he);

	if (!tails) {
		callchain_param.sort(&he->sorted_chain, he->callchain, min_hit, &callchain_param);
		return;
	}

	he->sorted_chain = RB_ROOT;
	tails->is_deferred = true;
	tails->deferred_min_hit = min_hit;
}

bool hist_entry__defers_callchain(struct hist_entry *he)
{
	const struct callchain_tails *tails = hist_entry__deep_tails(he);

	return tails && tails->is_deferred;
}

struct rb_root *hist_entry__sorted_chain(struct hist_entry *he)
{
	struct callchain_tails *tails = hist_entry__deep_tails(he);

	if (tails && tails->is_deferred) {
		tails->is_deferred = false;
		callchain_param.sort(&he->sorted_chain, he->callchain, tails->deferred_min_hit,
				     &callchain_param);
	}
	return &he->sorted_chain;
}

void hist_entry__shed_callchain(struct hist_entry *he)
{
	struct callchain_tails *tails = hist_entry__deep_tails(he);

	if (tails && tails->grown) {
		callchain_root__shed(he->callchain);
		hist_entry__sort_callchain(he, tails->deferred_min_hit);
	}
}

unsigned int hist_entry__marks(struct hist_entry *he)
{
	if (!hist_entry__defers_callchain(he))
		return callchain__marks(&he->sorted_chain);
	if (callchain_param.hide_origins || callchain_param.mode == CHAIN_FOLDED)
		return 0;
	return he->callchain->tails->marks;
}

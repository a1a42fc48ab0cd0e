// SPDX-License-Identifier: GPL-2.0
#include "hist-hints.h"

#include <linux/hash.h>
#include <linux/zalloc.h>

#include "addr_location.h"
#include "comm.h"
#include "hist.h"
#include "map.h"
#include "symbol.h"
#include "thread.h"
#include "u64-map.h"

#define HINT_BITS	16

/**
 * struct hist_hints - The hints of a struct hists.
 * @is_by_place: Entries differ only in their command, dso and symbol, and hold only periods.
 * @entries: The hints.
 */
struct hist_hints {
	bool is_by_place;
	struct hist_entry *entries[1 << HINT_BITS];
};

static bool hists__is_by_place(struct hists *hists)
{
	struct perf_hpp_fmt *fmt;

	hists__for_each_sort_list(hists, fmt) {
		bool is_key = perf_hpp__is_sort_entry(fmt) || perf_hpp__is_dynamic_entry(fmt);

		if (is_key && !perf_hpp__is_comm_entry(fmt) && !perf_hpp__is_dso_entry(fmt) &&
		    !perf_hpp__is_sym_entry(fmt))
			return false;
	}
	return !hists->nr_mem_stats && !symbol_conf.res_sample;
}

static struct hist_entry **hist_hints__at(struct hist_hints *hints, const struct symbol *sym,
					  u64 ip, const char *comm)
{
	u64 key = u64_map__key(sym ? (uintptr_t)sym : ip, (uintptr_t)comm);
	unsigned int at = hash_64(key, HINT_BITS);
	const struct hist_entry *first = hints->entries[at], *second = hints->entries[at ^ 1];

	/* Two functions of one stack would keep evicting each other from a single slot. */
	if (first && first->ms.sym != sym && (!second || second->ms.sym == sym))
		at ^= 1;
	return &hints->entries[at];
}

/* Commands of one name share their string. */
static const char *comm_name(const struct comm *comm)
{
	return comm ? comm__str(comm) : NULL;
}

struct hist_entry **hists__hint(struct hists *hists, const struct hist_entry *entry)
{
	if (!hists->hints) {
		hists->hints = zalloc(sizeof(*hists->hints));
		if (!hists->hints)
			return NULL;
		hists->hints->is_by_place = hists__is_by_place(hists);
	}
	return hist_hints__at(hists->hints, entry->ms.sym, entry->ip, comm_name(entry->comm));
}

struct hist_entry *hists__recall(struct hists *hists, const struct addr_location *al,
				 bool is_filtered)
{
	struct hist_entry *he;
	const char *comm;

	if (!hists->hints || !hists->hints->is_by_place)
		return NULL;

	comm = comm_name(thread__comm(al->thread));
	he = *hist_hints__at(hists->hints, al->sym, al->addr, comm);
	if (!he || he->ms.sym != al->sym || !RC_CHK_EQUAL(he->ms.map, al->map) ||
	    (!al->sym && he->ip != al->addr))
		return NULL;

	return comm_name(he->comm) == comm && !!he->filtered == is_filtered ? he : NULL;
}

void hists__drop_hints(struct hists *hists)
{
	zfree(&hists->hints);
}

// SPDX-License-Identifier: GPL-2.0
/* Keep the joiner's memory bounded, without forgetting that a caller is in doubt. */
#include <stdlib.h>
#include <string.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "stitch/join-internal.h"

/* A trimmed site keeps this many different runs. */
#define RUNS_KEPT	32
/* Sites go in this many steps of age, the oldest first, until enough have gone. */
#define AGE_STEPS	8

/* The first site in use from @site on, or NULL. */
static struct join_site *callchain_join__next_site(struct callchain_join *join,
						   struct join_site *site)
{
	for (; site < join->site_pool + join->nr_site_pool; site++) {
		if (site->key)
			return site;
	}
	return NULL;
}

#define for_each_site(join, site)								\
	for (struct join_site *site = callchain_join__next_site(join, (join)->site_pool); site;	\
	     site = callchain_join__next_site(join, site + 1))

/* Make one run of all that are alike, and keep the latest of those. */
static void join_site__sum_up(struct join_site *site, struct callchain_join *join)
{
	struct join_run kept[RUNS_KEPT];
	u32 nr = 0;

	if (site->nr <= RUNS_KEPT)
		return;

	for (u32 i = site->nr; i-- > 0;) {
		const struct join_run *run = &site->runs[i];
		u32 j = 0;

		while (j < nr && !join_run__is_alike(&kept[j], run))
			j++;

		if (j < nr) {
			kept[j].first = run->first;
			kept[j].count += run->count;
			kept[j].has_gap = true;
		} else if (nr < RUNS_KEPT) {
			kept[nr++] = *run;
		} else {
			site->has_forgotten = true;
		}
	}

	for (u32 j = 0; j < nr; j++)
		site->runs[j] = kept[nr - 1 - j];
	site->nr = nr;
	join_site__resize(site, join, RUNS_KEPT);
}

static void join_site__free(struct join_site *site, struct callchain_join *join)
{
	if (site->several_callers)
		__set_bit(join_key__bit(site->key), join->contested);

	if (site->runs != &site->first_run) {
		join->bytes -= site->alloc * sizeof(*site->runs);
		free(site->runs);
	}
	join->bytes -= JOIN_SITE_BYTES;
	site->key = 0;
	site->next_free = join->free_sites;
	join->free_sites = site;
}

static void join_site__drop_freed_callers(struct join_site *site)
{
	u32 nr = 0;

	for (u32 i = 0; i < site->nr; i++) {
		if (site->runs[i].caller->key)
			site->runs[nr++] = site->runs[i];
		else
			site->has_forgotten = true;
	}
	site->nr = nr;
	site->cursor = 0;
}

static size_t join_thread__bytes(const struct join_thread *thread)
{
	return JOIN_THREAD_BYTES + thread->timeline.alloc * sizeof(*thread->timeline.moments);
}

static void join_thread__delete(struct join_thread *thread)
{
	free(thread->timeline.moments);
	free(thread);
}

static void callchain_join__drop_funcs(struct callchain_join *join)
{
	join->bytes -= join->funcs.nr * JOIN_FUNC_BYTES;
	u64_map__free_all(&join->funcs);
}

void callchain_join__clear(struct callchain_join *join)
{
	struct u64_map_slot *slot;

	for_each_site(join, site)
		join_site__free(site, join);
	u64_map__for_each(&join->threads, slot)
		join_thread__delete(slot->value);

	callchain_join__drop_funcs(join);
	callchain_join__drop_callers(join);
	u64_map__exit(&join->threads);
	u64_map__exit(&join->sites);
	u64_map__exit(&join->tallies);
	join->nr_site_pool = 0;
	join->free_sites = NULL;
	join->bytes = 0;
}

/* Free the sites and threads that were last seen up to @clock. Returns false on failure. */
static bool callchain_join__expire(struct callchain_join *join, u64 clock)
{
	struct u64_map threads = {};
	struct u64_map_slot *slot;
	bool ok = true;

	for_each_site(join, site) {
		if (site->last_seen <= clock || site->thread->last_seen <= clock)
			join_site__free(site, join);
	}

	/* A map only grows, so those that stay move to a new one. */
	u64_map__for_each(&join->threads, slot) {
		struct join_thread *thread = slot->value;

		if (thread->last_seen > clock && !u64_map__set(&threads, slot->key, thread))
			continue;

		if (thread->last_seen > clock)
			ok = false;
		join->bytes -= join_thread__bytes(thread);
		join_thread__delete(thread);
	}
	u64_map__exit(&join->threads);
	join->threads = threads;
	return ok;
}

/* Mend what pointed to the sites that have been freed. Returns false on failure. */
static bool callchain_join__relink(struct callchain_join *join)
{
	u64_map__exit(&join->sites);
	bitmap_zero(join->present, JOIN_FILTER_BITS);
	for_each_site(join, site) {
		__set_bit(join_key__bit(site->key), join->present);
		join_site__drop_freed_callers(site);
		if (u64_map__set(&join->sites, site->key, site))
			return false;
	}
	return true;
}

void callchain_join__trim(struct callchain_join *join)
{
	const size_t goal = CALLCHAIN_JOIN_MAX_BYTES / 2;
	struct u64_map_slot *slot;
	u64 oldest = join->clock;
	bool ok = true;

	join->nr_trims++;
	callchain_join__drop_tallies(join);
	callchain_join__drop_callers(join);

	for_each_site(join, site) {
		join_site__sum_up(site, join);
		oldest = min(oldest, site->last_seen);
	}
	u64_map__for_each(&join->threads, slot) {
		struct join_thread *thread = slot->value;

		join->bytes -= join_thread__bytes(thread);
		join_timeline__trim(&thread->timeline);
		join->bytes += join_thread__bytes(thread);
	}
	if (join->funcs.nr * JOIN_FUNC_BYTES > goal / 4)
		callchain_join__drop_funcs(join);

	for (u64 step = 1; ok && step <= AGE_STEPS && join->bytes > goal; step++) {
		u64 age_range = join->clock - oldest;

		ok = callchain_join__expire(join, oldest + age_range * step / AGE_STEPS);
	}

	if (!ok || !callchain_join__relink(join))
		callchain_join__clear(join);
}

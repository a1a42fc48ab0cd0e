// SPDX-License-Identifier: GPL-2.0
/*
 * Summaries of a site's sightings, by their address, their registers, call and caller.
 * Few sites are ever asked for a caller, so they are made when one is.
 */
#include <errno.h>

#include "stitch/join-internal.h"

/* Each run adds to this many tallies. */
#define TALLIES_PER_RUN	4

/*
 * Making all tallies again takes as long as learning about this many samples, so
 * they are not dropped more often than that.
 */
#define DROP_INTERVAL_SAMPLES	16384

enum tally_kind { BY_ADDRESS, BY_REGISTERS, BY_CALL, BY_CALLER };

static u64 tally_key(const struct join_site *site, enum tally_kind kind, u64 addr, u32 state)
{
	return u64_map__key(u64_map__key(site->key, addr), (u64)kind << 32 | state);
}

struct join_tally *join_site__at(const struct join_site *site, const struct callchain_join *join,
				 u64 ip)
{
	return u64_map__find(&join->tallies, tally_key(site, BY_ADDRESS, ip, /*state=*/0));
}

struct join_tally *join_site__with_registers(const struct join_site *site,
					     const struct callchain_join *join, u64 ip, u32 state)
{
	return u64_map__find(&join->tallies, tally_key(site, BY_REGISTERS, ip, state));
}

static u64 call_key(const struct join_site *site, const struct join_run *run)
{
	return tally_key(site, BY_CALL, run->return_address, run->caller_state);
}

struct join_tally *join_site__of_call(const struct join_site *site,
				      const struct callchain_join *join, const struct join_run *run)
{
	return u64_map__find(&join->tallies, call_key(site, run));
}

static u64 caller_key(const struct join_site *site, u64 ra)
{
	return tally_key(site, BY_CALLER, ra, /*state=*/0);
}

struct join_tally *join_site__of_caller(const struct join_site *site,
					const struct callchain_join *join, u64 ra)
{
	return u64_map__find(&join->tallies, caller_key(site, ra));
}

void callchain_join__drop_tallies(struct callchain_join *join)
{
	for (size_t i = 0; i < join->nr_site_pool; i++) {
		join->site_pool[i].nr_tallied = 0;
		join->site_pool[i].nr_calls = 0;
		join->site_pool[i].nr_sightings = 0;
	}
	u64_map__exit(&join->tallies);
}

/* Count @added sightings of run @i in the tally @key. Returns that, or NULL. */
static struct join_tally *add_to_tally(const struct join_site *site, struct callchain_join *join,
				       u64 key, u32 i, u32 added)
{
	struct join_tally *tally = u64_map__find(&join->tallies, key);
	const struct join_run *run = &site->runs[i];

	if (!tally) {
		tally = &join->tally_pool[join->tallies.nr];
		if (join->tallies.nr == JOIN_TALLIES_MAX ||
		    u64_map__set(&join->tallies, key, tally))
			return NULL;
		*tally = (struct join_tally){ .run = i };
	}

	tally->count += added;
	tally->last = run->last;
	tally->several_callers |= !join_run__same_caller(&site->runs[tally->run], run);
	tally->several_calls |= !join_run__same_call(&site->runs[tally->run], run);
	return tally;
}

static int join_site__tally_run(struct join_site *site, struct callchain_join *join, u32 i,
				u32 added)
{
	const struct join_run *run = &site->runs[i];
	bool goes_on = i > 0 && !run->follows_gap && join_run__same_call(run - 1, run);
	struct join_tally *call, *at, *alike;

	call = add_to_tally(site, join, call_key(site, run), i, added);
	if (!call || !add_to_tally(site, join, caller_key(site, run->return_address), i, added))
		return -ENOMEM;

	site->nr_sightings += added;
	if (call->count == added)
		site->nr_calls++;
	if (run->has_gap || (call->run != i && !goes_on))
		call->recurs = true;

	/* The sampled frame is caught at any address, with its registers in any state. */
	if (!run->ip)
		return 0;

	at = add_to_tally(site, join, tally_key(site, BY_ADDRESS, run->ip, /*state=*/0), i, added);
	alike = add_to_tally(site, join, tally_key(site, BY_REGISTERS, run->ip, run->state), i,
			     added);
	if (!at || !alike)
		return -ENOMEM;

	site->shares_registers |= alike->several_callers;
	if (alike->count == 1)
		at->nr_lone++;
	else if (alike->count - added == 1)
		at->nr_lone--;
	return 0;
}

int join_site__tally(struct join_site *site, struct callchain_join *join)
{
	u32 nr_new = site->nr - site->nr_tallied;
	int err = 0;

	if (!nr_new && site->tallied_of_last == site->runs[site->nr - 1].count)
		return 0;

	if (join->tallies.nr + (u64)nr_new * TALLIES_PER_RUN > JOIN_TALLIES_MAX) {
		if (join->clock < join->tallies_dropped + DROP_INTERVAL_SAMPLES ||
		    site->nr > JOIN_TALLIES_MAX / TALLIES_PER_RUN)
			return -E2BIG;

		callchain_join__drop_tallies(join);
		join->tallies_dropped = join->clock;
	}

	if (site->nr_tallied) {
		u32 last = site->nr_tallied - 1;
		u32 added = site->runs[last].count - site->tallied_of_last;

		if (added)
			err = join_site__tally_run(site, join, last, added);
	}
	for (u32 i = site->nr_tallied; !err && i < site->nr; i++)
		err = join_site__tally_run(site, join, i, site->runs[i].count);

	site->nr_tallied = site->nr;
	site->tallied_of_last = site->runs[site->nr - 1].count;
	if (err)
		callchain_join__drop_tallies(join);
	return err;
}

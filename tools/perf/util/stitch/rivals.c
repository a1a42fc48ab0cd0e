// SPDX-License-Identifier: GPL-2.0
/* Name the callers between which joining could not choose. */
#include "stitch/rivals.h"

#include <errno.h>
#include <stdlib.h>

#include "callchain.h"
#include "dso.h"
#include "map.h"
#include "stitch/findings.h"

/**
 * struct sighting - A frame at one call site, and the stacks that have it.
 * @site: The call site.
 * @dso: Where @function is.
 * @function: The frame's caller in &rivals.calls, and its own name in &rivals.contests.
 * @function_site: Where the frame is in @function.
 * @samples: The number of stacks.
 * @last_stack: The last stack that was counted, since recursion repeats a call.
 * @listed: For a contest, its finding.
 */
struct sighting {
	u64 site, function_site;
	const char *dso, *function;
	u64 samples, last_stack;
	struct finding *listed;
};

/* The same for all processes that map the code. */
static u64 call_site(const struct callchain_cursor_node *node)
{
	u64 ip = callchain_cursor_node__lookup_ip(node);
	const struct dso *dso = map__dso(node->ms.map);

	return u64_map__key((uintptr_t)RC_CHK_ACCESS(dso), map__map_ip(node->ms.map, ip));
}

static int rivals__see(struct rivals *rivals, struct u64_map *map, u64 key, u64 site,
		       const struct callchain_cursor_node *named, u64 weight)
{
	struct sighting *seen = u64_map__find(map, key);

	if (!seen) {
		seen = u64_map__add_zeroed(map, key, sizeof(*seen));
		if (!seen)
			return -ENOMEM;

		seen->site = site;
		seen->function_site = call_site(named);
		seen->dso = callchain_cursor_node__dso_name(named);
		seen->function = callchain_cursor_node__function(named);
	}
	if (seen->last_stack != rivals->stacks)
		seen->samples += weight;
	seen->last_stack = rivals->stacks;
	return 0;
}

int rivals__add(struct rivals *rivals, const struct callchain_cursor *cursor, u64 weight)
{
	const struct callchain_cursor_node *caller = cursor->first;
	int err = 0;

	rivals->stacks++;
	if (cursor->stop == CALLCHAIN_STOP_DUMP_END && (cursor->cut & CALLCHAIN_CUT_CONTESTED) &&
	    caller->ms.map) {
		u64 site = call_site(caller);

		err = rivals__see(rivals, &rivals->contests, site, site, caller, weight);
	}

	/* The last frame is at no call site. */
	for (u64 i = 2; !err && i < cursor->nr; i++, caller = caller->next) {
		const struct callchain_cursor_node *callee = caller->next;
		u64 site;

		if (caller->origin == CALLCHAIN_ORIGIN_JOINED || !caller->ms.map || !callee->ms.map)
			continue;

		site = call_site(callee);
		err = rivals__see(rivals, &rivals->calls, u64_map__key(site, call_site(caller)),
				  site, caller, weight);
	}
	return err;
}

static struct finding *sighting__list(const struct sighting *seen, struct findings *findings)
{
	return findings__add(findings, &(struct finding){
		.dso = seen->dso,
		.function = seen->function,
		.samples = seen->samples,
	});
}

/* @counted has the calls so far, as a function may be contested at several of its own sites. */
static int sighting__list_rival(const struct sighting *call, struct finding *contest,
				struct u64_map *counted)
{
	struct finding *rival = sighting__list(call, &contest->parts);
	u64 key = u64_map__key((uintptr_t)contest, call->function_site);

	if (!rival)
		return -ENOMEM;

	if (!u64_map__find(counted, key))
		rival->calls++;
	return u64_map__set(counted, key, rival);
}

int rivals__list(struct rivals *rivals, struct findings *contested)
{
	struct u64_map counted = {};
	struct u64_map_slot *slot;
	int err = 0;

	u64_map__for_each(&rivals->contests, slot) {
		struct sighting *contest = slot->value;

		contest->listed = sighting__list(contest, contested);
		if (!contest->listed)
			return -ENOMEM;
	}
	u64_map__for_each(&rivals->calls, slot) {
		const struct sighting *call = slot->value;
		struct sighting *contest = u64_map__find(&rivals->contests, call->site);

		if (contest && !err)
			err = sighting__list_rival(call, contest->listed, &counted);
	}
	u64_map__exit(&counted);
	return err;
}

void rivals__exit(struct rivals *rivals)
{
	u64_map__free_all(&rivals->calls);
	u64_map__free_all(&rivals->contests);
}

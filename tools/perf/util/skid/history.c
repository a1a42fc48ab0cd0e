// SPDX-License-Identifier: GPL-2.0
#include "skid/history.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <linux/zalloc.h>

#include "code/flow.h"
#include "debug.h"
#include "evsel.h"
#include "machine.h"
#include "maps.h"

struct skid_history *machine__skid_history(struct machine *machine)
{
	if (!machine->skid_history)
		machine->skid_history = zalloc(sizeof(*machine->skid_history));
	return machine->skid_history;
}

void machine__exit_skid_history(struct machine *machine)
{
	struct skid_history *history = machine->skid_history;

	if (!history)
		return;

	pr_debug("Skid repair: %" PRIu64 " stacks unchanged, %" PRIu64 " trimmed, %" PRIu64
		 " with callers put back, %" PRIu64 " unrepaired; %u links and %u calls known\n",
		 history->outcomes[SKID_UNCHANGED], history->outcomes[SKID_TRIMMED],
		 history->outcomes[SKID_PUT_BACK], history->outcomes[SKID_UNREPAIRED],
		 history->links.nr, history->calls.nr);

	u64_map__free_all(&history->models);
	u64_map__free_all(&history->links);
	u64_map__free_all(&history->calls);
	zfree(&machine->skid_history);
}

/* The value of @key, or else a new one of @size bytes, all zero. */
static void *findnew(struct u64_map *map, u64 key, size_t size)
{
	void *value = u64_map__find(map, key);

	if (value)
		return value;

	if (map->nr >= SKID_HISTORY_MAX)
		u64_map__free_all(map);

	return u64_map__add_zeroed(map, key, size);
}

struct skid_model *skid_history__model(struct skid_history *history, const struct evsel *evsel)
{
	return findnew(&history->models, evsel->core.idx, sizeof(struct skid_model));
}

static u64 call_key(const struct code *code, u64 ra)
{
	return u64_map__key(maps__code_id(code->maps), ra);
}

void skid_history__see_link(struct skid_history *history, const struct code *code, u64 ra, u64 func)
{
	unsigned int *seen = findnew(&history->links, u64_map__key(call_key(code, ra), func),
				     sizeof(*seen));

	if (seen && *seen < UINT_MAX)
		++*seen;
}

unsigned int skid_history__times_seen(const struct skid_history *history, const struct code *code,
				      u64 ra, u64 func)
{
	const unsigned int *seen = u64_map__find(&history->links,
						 u64_map__key(call_key(code, ra), func));

	return seen ? *seen : 0;
}

struct call_regs *skid_history__find_call(const struct skid_history *history,
					  const struct code *code, u64 ra)
{
	return u64_map__find(&history->calls, call_key(code, ra));
}

struct call_regs *skid_history__findnew_call(struct skid_history *history, const struct code *code,
					     u64 ra)
{
	return findnew(&history->calls, call_key(code, ra), sizeof(struct call_regs));
}

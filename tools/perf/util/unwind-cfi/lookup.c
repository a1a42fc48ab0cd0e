// SPDX-License-Identifier: GPL-2.0
/* From an address of a process to its unwind rule, by asking each source in turn. */
#include "unwind-cfi/lookup.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "addr-cache.h"
#include "dso-image.h"
#include "dso.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "unwind-cfi/source.h"
#include "unwind-stop.h"

/* In the order in which they are asked. */
static const struct rule_source * const sources[] = {
	&rule_source__go,
	&rule_source__tables,
	&rule_source__jitdump,
	&rule_source__python,
	&rule_source__erlang,
	&rule_source__code,
};

struct dso_cfi {
	void *states[ARRAY_SIZE(sources)];
};

void *dso__source_state(struct dso *dso, const struct rule_source *source)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;
	size_t i = 0;

	if (!cfi) {
		cfi = zalloc(sizeof(*cfi));
		if (!cfi)
			return NULL;
		RC_CHK_ACCESS(dso)->cfi = cfi;
	}

	while (sources[i] != source)
		i++;
	if (!cfi->states[i])
		cfi->states[i] = zalloc(source->state_size);
	return cfi->states[i];
}

void dso__free_cfi(struct dso *dso)
{
	struct dso_cfi *cfi = RC_CHK_ACCESS(dso)->cfi;

	for (size_t i = 0; cfi && i < ARRAY_SIZE(sources); i++) {
		if (cfi->states[i] && sources[i]->exit)
			sources[i]->exit(cfi->states[i]);
		free(cfi->states[i]);
	}
	zfree(&RC_CHK_ACCESS(dso)->cfi);
}

/* Ask all sources, or only those that read the code. */
static struct cfi_lookup ask(struct maps *maps, struct map *map, const struct unwind_arch *arch,
			     u64 ip, bool only_code)
{
	struct cfi_lookup found = { .stop = maps__unwind_stop(maps, map, ip) };
	struct rule_query query = { .map = map, .arch = arch, .ip = ip };
	u64 bias = 0;

	if (found.stop == CALLCHAIN_STOP_BAD_FRAME)
		return found;

	query.image = map__image(map, ip, &bias);
	query.addr = ip - bias;
	if (query.image && query.image->e_machine != arch->e_machine) {
		found.stop = CALLCHAIN_STOP_NO_BINARY;
		return found;
	}

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (only_code && sources[i]->origin != CALLCHAIN_ORIGIN_CODE)
			continue;

		if (sources[i]->lookup(&query, &found)) {
			found.origin = sources[i]->origin;
			found.exact = sources[i]->exact;
			break;
		}
	}
	if (found.rule && found.rule->func)
		found.func = found.rule->func + bias;
	return found;
}

struct cfi_lookup maps__cfi_ask(struct maps *maps, struct map *map, const struct unwind_arch *arch,
				u64 ip)
{
	return ask(maps, map, arch, ip, /*only_code=*/false);
}

static struct cfi_lookup ask_cached(struct maps *maps, const struct unwind_arch *arch, u64 ip,
				    bool only_code)
{
	static const struct addr_cache_type type = {
		.name = "unwind rules",
		.bits = 14,
		.value_size = sizeof(struct cfi_lookup),
	};
	/* While its code ID stands, a process keeps the dsos, and so the rules, alive. */
	const struct addr_key key = { maps__code_id(maps), ip, only_code };
	struct addr_cache *cache = &maps__machine(maps)->rule_cache;
	const struct cfi_lookup *cached = addr_cache__find(cache, &type, key);
	struct cfi_lookup found;
	struct map *map;

	if (cached)
		return *cached;

	map = maps__find(maps, ip);
	found = ask(maps, map, arch, ip, only_code);
	map__put(map);

	/* Code may yet be mapped at a bad address, which changes no code ID. */
	if (found.stop != CALLCHAIN_STOP_BAD_FRAME)
		addr_cache__store(cache, &type, key, &found);
	return found;
}

struct cfi_lookup maps__cfi_lookup(struct maps *maps, const struct unwind_arch *arch, u64 ip)
{
	return ask_cached(maps, arch, ip, /*only_code=*/false);
}

struct cfi_lookup maps__cfi_second_opinion(struct maps *maps, const struct unwind_arch *arch,
					   u64 ip)
{
	return ask_cached(maps, arch, ip, /*only_code=*/true);
}

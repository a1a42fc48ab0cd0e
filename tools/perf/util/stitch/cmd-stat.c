// SPDX-License-Identifier: GPL-2.0
/* perf stitch stat: how many stacks are whole, where the others break, and what to do. */
#include "stitch/cmd-stat.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "callchain-stops.h"
#include "dso.h"
#include "hashmap.h"
#include "jit/dso-jit.h"
#include "jit/generated.h"
#include "json-string.h"
#include "machine.h"
#include "map.h"
#include "sample.h"
#include "session.h"
#include "stitch/reader.h"
#include "symbol.h"

/* A place where stacks break. The names belong to the session. */
struct site {
	enum callchain_stop stop;
	bool in_jit;
	const char *dso;
	/* NULL for all of the dso. */
	const char *function;
	u64 samples;
};

struct stitch_stat {
	struct stitch_reader reader;
	bool json;
	/* How many dsos are listed, and how many functions in each. */
	unsigned int top;

	struct callchain_stops stops;
	u64 without_callchain;
	u64 frames[CALLCHAIN_ORIGIN_MAX];
	/* The samples that have a frame of each origin. */
	u64 samples[CALLCHAIN_ORIGIN_MAX];
	struct hashmap site_set;
	/* The same, with the most samples first. */
	struct site **sites;
	size_t nr_sites;
	/* How many perf maps have been listed. */
	unsigned int nr_maps;
};

static int site__cmp_place(const struct site *a, const struct site *b)
{
	return (int)a->stop - (int)b->stop ?: strcmp(a->dso, b->dso) ?:
	       strcmp(a->function ?: "", b->function ?: "");
}

static size_t site__hash(long key, void *ctx __maybe_unused)
{
	const struct site *site = (void *)key;

	return str_hash(site->dso) + str_hash(site->function ?: "") + site->stop;
}

static bool site__equal(long key1, long key2, void *ctx __maybe_unused)
{
	return !site__cmp_place((void *)key1, (void *)key2);
}

static int site__cmp_samples(const void *left, const void *right)
{
	const struct site *a = *(struct site * const *)left, *b = *(struct site * const *)right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return site__cmp_place(a, b);
}

static int stitch_stat__count_site(struct stitch_stat *stat, struct site *key)
{
	struct site *site;

	if (!hashmap__find(&stat->site_set, key, &site)) {
		site = memdup(key, sizeof(*key));
		if (!site || hashmap__add(&stat->site_set, site, site)) {
			free(site);
			return -ENOMEM;
		}
	}
	site->samples++;
	return 0;
}

static int stitch_stat__count_break(struct stitch_stat *stat, const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = callchain_cursor__outermost(cursor);
	struct dso *dso = node ? map__dso(node->ms.map) : NULL;
	struct site key = {
		.stop = cursor->stop,
		.in_jit = dso__is_generated(dso),
		/* The long name becomes that of whichever file is found for it. */
		.dso = dso ? dso__name(dso) : "[unknown]",
	};
	int err = stitch_stat__count_site(stat, &key);

	key.function = "[unknown]";
	if (node && node->ms.sym && *node->ms.sym->name)
		key.function = node->ms.sym->name;
	return err ?: stitch_stat__count_site(stat, &key);
}

static int stitch_stat__stack(struct stitch_reader *reader, struct perf_sample *sample,
			      struct thread *thread __maybe_unused, struct callchain_cursor *cursor)
{
	struct stitch_stat *stat = container_of(reader, struct stitch_stat, reader);
	const struct callchain_cursor_node *node = cursor->first;
	bool seen[CALLCHAIN_ORIGIN_MAX] = {};

	callchain_stops__add(&stat->stops, sample, cursor);

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		stat->frames[node->origin]++;
		stat->samples[node->origin] += !seen[node->origin];
		seen[node->origin] = true;
	}

	if (!sample->callchain)
		stat->without_callchain++;
	else if (cursor->stop != CALLCHAIN_STOP_ROOT)
		return stitch_stat__count_break(stat, cursor);
	return 0;
}

static int stitch_stat__sort_sites(struct stitch_stat *stat)
{
	struct hashmap_entry *cur;
	size_t bucket;

	stat->sites = calloc(hashmap__size(&stat->site_set) + 1, sizeof(*stat->sites));
	if (!stat->sites)
		return -ENOMEM;

	hashmap__for_each_entry((&stat->site_set), cur, bucket)
		stat->sites[stat->nr_sites++] = cur->pvalue;
	qsort(stat->sites, stat->nr_sites, sizeof(*stat->sites), site__cmp_samples);
	return 0;
}

/* The next site from number *@pos on: a function in @dso or, if that is NULL, a whole dso. */
static const struct site *stitch_stat__next_site(const struct stitch_stat *stat,
						 const struct site *dso, size_t *pos)
{
	while (*pos < stat->nr_sites) {
		const struct site *site = stat->sites[(*pos)++];

		if (dso ? site->function && site->stop == dso->stop &&
			  !strcmp(site->dso, dso->dso) :
			  !site->function)
			return site;
	}
	return NULL;
}

#define stitch_stat__for_each_site(stat, dso, site, nr)					\
	for (size_t nr = 0, pos_##nr = 0;						\
	     nr < (stat)->top && (site = stitch_stat__next_site(stat, dso, &pos_##nr)); nr++)

static const char *stitch_stat__cure(const struct stitch_stat *stat, const struct site *site)
{
	return callchain_stops__cure(&stat->stops, site->stop, site->in_jit);
}

static double percent(u64 part, u64 all)
{
	return all ? 100.0 * part / all : 0;
}

static void print_count(u64 part, u64 all)
{
	printf("%10" PRIu64 " %6.1f%%  ", part, percent(part, all));
}

/* A name must neither start a line of its own nor steer the terminal. */
static void print_name(const char *name)
{
	for (; *name; name++)
		putchar((unsigned char)*name < ' ' || *name == 0x7f ? '?' : *name);
}

static int print_reused_map(struct dso *dso, struct machine *machine __maybe_unused, void *arg)
{
	unsigned int reused = dso__jit_nr_reused(dso);
	struct stitch_stat *stat = arg;

	if (!reused)
		return 0;

	if (stat->json) {
		printf("%s\n    {\"dso\": ", stat->nr_maps++ ? "," : "");
		json__fputs(dso__name(dso), stdout);
		printf(", \"reused\": %u}", reused);
		return 0;
	}
	printf("\nWarning: ");
	print_name(dso__name(dso));
	printf(" reuses addresses, for %u of its functions.\n", reused);
	printf("Earlier samples there are shown under the later name. A jitdump tells them\n"
	       "apart: see 'perf inject --jit'.\n");
	return 0;
}

static void stitch_stat__print_maps(struct stitch_stat *stat)
{
	machine__for_each_dso(&stat->reader.session->machines.host, print_reused_map, stat);
}

static void stitch_stat__print_breaks(const struct stitch_stat *stat)
{
	const struct site *dso, *function;

	if (stat->nr_sites)
		printf("\nWhere stacks break:\n");

	stitch_stat__for_each_site(stat, NULL, dso, i) {
		print_count(dso->samples, stat->stops.total);
		printf("%s in ", callchain_stop__name(dso->stop));
		print_name(dso->dso);
		putchar('\n');
		stitch_stat__for_each_site(stat, dso, function, j) {
			print_count(function->samples, stat->stops.total);
			printf("  ");
			print_name(function->function);
			putchar('\n');
		}
		printf("%20s%s\n", "", stitch_stat__cure(stat, dso));
	}
}

static void stitch_stat__print_text(struct stitch_stat *stat)
{
	const u64 total = stat->stops.total, *stops = stat->stops.nr;
	u64 frames = 0;

	printf("%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) are whole.\n",
	       stops[CALLCHAIN_STOP_ROOT], total, percent(stops[CALLCHAIN_STOP_ROOT], total));
	if (!total)
		return;
	if (stat->without_callchain)
		printf("%" PRIu64 " samples have no callchain. Record with --call-graph dwarf.\n",
		       stat->without_callchain);

	printf("\nStacks by stop:\n");
	for (int stop = 0; stop < CALLCHAIN_STOP_MAX; stop++) {
		if (!stops[stop])
			continue;
		print_count(stops[stop], total);
		printf("%-15s %s\n", callchain_stop__name(stop), callchain_stop__symptom(stop));
	}

	printf("\nFrames by origin:\n");
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++)
		frames += stat->frames[origin];
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++) {
		if (!stat->frames[origin])
			continue;
		print_count(stat->frames[origin], frames);
		printf("%-15s in %.1f%% of stacks\n", callchain_origin__name(origin),
		       percent(stat->samples[origin], total));
	}

	if (stat->samples[CALLCHAIN_ORIGIN_REPAIRED] || stat->samples[CALLCHAIN_ORIGIN_PRECISE]) {
		printf("\nStacks with skid:\n");
		print_count(stat->samples[CALLCHAIN_ORIGIN_REPAIRED], total);
		printf("repaired\n");
		print_count(stat->samples[CALLCHAIN_ORIGIN_PRECISE], total);
		printf("left with the callers of a later instant\n");
	}

	stitch_stat__print_breaks(stat);
	stitch_stat__print_maps(stat);
}

static void stitch_stat__print_json_breaks(const struct stitch_stat *stat)
{
	const struct site *dso, *function;

	stitch_stat__for_each_site(stat, NULL, dso, i) {
		printf("%s\n    {\"dso\": ", i ? "," : "");
		json__fputs(dso->dso, stdout);
		printf(", \"stop\": \"%s\", \"samples\": %" PRIu64 ",\n     \"cure\": ",
		       callchain_stop__name(dso->stop), dso->samples);
		json__fputs(stitch_stat__cure(stat, dso), stdout);
		printf(",\n     \"functions\": [");
		stitch_stat__for_each_site(stat, dso, function, j) {
			printf("%s\n       {\"function\": ", j ? "," : "");
			json__fputs(function->function, stdout);
			printf(", \"samples\": %" PRIu64 "}", function->samples);
		}
		printf("]}");
	}
}

static void stitch_stat__print_json(struct stitch_stat *stat)
{
	printf("{\n  \"samples\": %" PRIu64 ",\n  \"whole\": %" PRIu64 ",\n",
	       stat->stops.total, stat->stops.nr[CALLCHAIN_STOP_ROOT]);
	printf("  \"without_callchain\": %" PRIu64 ",\n  \"stops\": {", stat->without_callchain);
	for (int stop = 0; stop < CALLCHAIN_STOP_MAX; stop++)
		printf("%s\"%s\": %" PRIu64, stop ? ", " : "", callchain_stop__name(stop),
		       stat->stops.nr[stop]);

	printf("},\n  \"origins\": {");
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++)
		printf("%s\"%s\": %" PRIu64, origin ? ", " : "", callchain_origin__name(origin),
		       stat->frames[origin]);

	printf("},\n  \"skid\": {\"repaired\": %" PRIu64 ", \"unrepaired\": %" PRIu64 "},\n",
	       stat->samples[CALLCHAIN_ORIGIN_REPAIRED], stat->samples[CALLCHAIN_ORIGIN_PRECISE]);

	printf("  \"breaks\": [");
	stitch_stat__print_json_breaks(stat);
	printf("],\n  \"reused_perf_maps\": [");
	stitch_stat__print_maps(stat);
	printf("]\n}\n");
}

int cmd_stitch_stat(int argc, const char **argv)
{
	static const char * const usage[] = { "perf stitch stat [<options>]", NULL };
	struct stitch_stat stat = {
		.reader = { .stack = stitch_stat__stack },
		.top = 5,
	};
	const struct option options[] = {
		OPT_BOOLEAN('j', "json", &stat.json, "print a JSON object"),
		OPT_UINTEGER(0, "top", &stat.top,
			     "list this many dsos where stacks break, and functions in each"),
		OPT_PARENT(stitch_reader_options)
	};
	struct hashmap_entry *cur;
	size_t bucket;
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	hashmap__init(&stat.site_set, site__hash, site__equal, /*ctx=*/NULL);
	err = stitch_reader__run(&stat.reader) ?: stitch_stat__sort_sites(&stat);
	if (!err && stat.json)
		stitch_stat__print_json(&stat);
	else if (!err)
		stitch_stat__print_text(&stat);

	hashmap__for_each_entry((&stat.site_set), cur, bucket)
		free(cur->pvalue);
	hashmap__clear(&stat.site_set);
	free(stat.sites);
	stitch_reader__exit(&stat.reader);
	return err;
}

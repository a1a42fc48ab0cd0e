// SPDX-License-Identifier: GPL-2.0
/* A verdict, for programs. Keys are only ever added. */
#include "stitch/verdict.h"

#include <stdint.h>
#include <linux/kernel.h>

#include "callchain-origin.h"
#include "stitch/json.h"

/* A list of up to @max objects, whose members @print gives. */
static void json__list(struct json *json, const char *key, const struct findings *findings,
		       size_t max, void (*print)(struct json *json, const struct finding *finding))
{
	json__open_list(json, key);
	for (size_t i = 0; i < min(max, findings->nr); i++) {
		json__open_item(json, i);
		print(json, findings->items[i]);
		json__close(json);
	}
	fputc(']', json->fp);
}

static void print_function(struct json *json, const struct finding *function)
{
	json__string(json, "function", function->function);
	json__number(json, "samples", function->samples);
}

static void print_place(struct json *json, const struct finding *place)
{
	json__string(json, "dso", place->dso);
	print_function(json, place);
}

static void print_break(struct json *json, const struct finding *in_dso)
{
	json__string(json, "dso", in_dso->dso);
	json__string(json, "stop", callchain_stop__name(in_dso->stop));
	json__number(json, "samples", in_dso->samples);
	json__string(json, "cure", in_dso->cure);
	json__list(json, "functions", &in_dso->parts, json->max_items, print_function);
}

static void print_cause(struct json *json, const struct finding *cause)
{
	json__string(json, "cause", stack_cause__name(cause->cause));
	json__string(json, "stop", callchain_stop__name(cause->stop));
	json__number(json, "samples", cause->samples);
	json__string(json, "cure", cause->cure);
	json__list(json, "places", &cause->parts, json->max_items, print_place);
}

static void print_contest(struct json *json, const struct finding *place)
{
	print_place(json, place);
	json__list(json, "callers", &place->parts, json->max_items, print_place);
}

static void print_unnamed(struct json *json, const struct finding *dso)
{
	json__string(json, "dso", dso->dso);
	json__number(json, "frames", dso->frames);
	json__number(json, "samples", dso->samples);
	json__string(json, "cure", dso->cure);
}

static void print_reused_map(struct json *json, const struct finding *map)
{
	json__string(json, "dso", map->dso);
	json__number(json, "reused", map->frames);
}

static void print_counts(struct json *json, const struct verdict *verdict)
{
	const struct callchain_stops *stops = &verdict->stops;

	json__number(json, "samples", stops->total);
	json__number(json, "whole", stops->nr[CALLCHAIN_STOP_ROOT]);
	json__number(json, "measured", verdict->measured);
	json__number(json, "lost", verdict->lost);
	json__number(json, "without_callchain", stops->by_cause[STACK_CAUSE_NO_CALLCHAIN]);

	json__open(json, "stops");
	for (int stop = 0; stop < CALLCHAIN_STOP_MAX; stop++)
		json__number(json, callchain_stop__name(stop), stops->nr[stop]);
	json__close(json);

	json__open(json, "origins");
	for (int origin = 0; origin < CALLCHAIN_ORIGIN_MAX; origin++)
		json__number(json, callchain_origin__name(origin), verdict->frames[origin]);
	json__close(json);

	json__open(json, "skid");
	json__number(json, "repaired", verdict->stacks_with[CALLCHAIN_ORIGIN_REPAIRED]);
	json__number(json, "unrepaired", verdict->stacks_with[CALLCHAIN_ORIGIN_PRECISE]);
	json__close(json);

	json__open(json, "not_joined");
	json__number(json, "contested", verdict->contested_stacks);
	json__number(json, "unproven", verdict->unproven_stacks);
	json__close(json);
}

static void print_states(struct json *json, const struct verdict *verdict)
{
	json__string(json, "unit", verdict->is_wall ? "nanoseconds" : "samples");
	json__open(json, "states");
	json__number(json, "running", verdict->on_cpu);
	for (int state = 0; state < WAIT_STATE_MAX; state++)
		json__number(json, wait_state__name(state), verdict->waits[state]);
	json__close(json);
}

void verdict__fprintf_json(const struct verdict *verdict, size_t top, FILE *fp)
{
	struct json json = { .fp = fp, .max_items = top };

	json__open(&json, /*key=*/NULL);
	print_counts(&json, verdict);
	print_states(&json, verdict);
	json__list(&json, "causes", &verdict->causes, SIZE_MAX, print_cause);
	json__list(&json, "breaks", &verdict->breaks, top, print_break);
	json__list(&json, "contested", &verdict->contested, top, print_contest);
	json__list(&json, "unnamed", &verdict->unnamed, top, print_unnamed);
	json__list(&json, "reused_perf_maps", &verdict->reused_maps, SIZE_MAX, print_reused_map);
	json__close(&json);
}

// SPDX-License-Identifier: GPL-2.0
/* Gather all that is wrong with a profile. Other files print it. */
#include "stitch/verdict.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "dso.h"
#include "jit/dso-jit.h"
#include "jit/generated.h"
#include "machine.h"
#include "map.h"
#include "session.h"
#include "stitch/reader.h"
#include "stitch/runtime.h"

/* The stacks of a break that end in one function. */
struct site {
	const struct stack_break *brk;
	const char *function;
	u64 samples;
};

/* The frames of a dso, to which this holds a reference, that have no name. */
struct unnamed_dso {
	struct dso *dso;
	const struct runtime *runtime;
	u64 frames, samples;
	/* How many of the frames were found by frame pointer. */
	u64 by_frame_pointer;
	/* The number of the last stack that was counted. */
	u64 last_stack;
};

/* The value of @key, which starts as @size zeroes; NULL if there is no memory. */
static void *findnew(struct u64_map *map, u64 key, size_t size)
{
	return u64_map__find(map, key) ?: u64_map__add_zeroed(map, key, size);
}

static int verdict__add_cut(struct verdict *verdict, const struct perf_sample *sample,
			    const struct callchain_cursor *cursor, u64 weight)
{
	const struct callchain_cursor_node *culprit;
	const struct stack_break *brk;
	const char *function;
	struct site *site;

	brk = callchain_stops__add_cut(&verdict->stops, sample, cursor, weight, &culprit);
	if (!brk)
		return -ENOMEM;

	function = callchain_cursor_node__function(culprit);
	site = findnew(&verdict->sites, u64_map__key((uintptr_t)brk, (uintptr_t)function),
		       sizeof(*site));
	if (!site)
		return -ENOMEM;

	site->brk = brk;
	site->function = function;
	site->samples += weight;
	verdict->last_break = brk;

	if (cursor->stop == CALLCHAIN_STOP_DUMP_END && (cursor->cut & CALLCHAIN_CUT_CONTESTED))
		verdict->contested_stacks += weight;
	if (cursor->stop == CALLCHAIN_STOP_DUMP_END && (cursor->cut & CALLCHAIN_CUT_UNPROVEN))
		verdict->unproven_stacks += weight;
	return 0;
}

static int verdict__add_unnamed(struct verdict *verdict, const struct callchain_cursor_node *node,
				u64 weight)
{
	struct dso *dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	u64 key = dso ? (uintptr_t)RC_CHK_ACCESS(dso) : 0;
	struct unnamed_dso *unnamed = findnew(&verdict->unnamed_dsos, key, sizeof(*unnamed));

	if (!unnamed)
		return -ENOMEM;

	if (!unnamed->frames) {
		unnamed->dso = dso__get(dso);
		if (dso__is_generated(dso))
			unnamed->runtime = thread__runtime(node->ms.thread);
	}
	if (unnamed->last_stack != verdict->stops.total)
		unnamed->samples += weight;
	unnamed->last_stack = verdict->stops.total;
	unnamed->frames += weight;
	if (node->origin == CALLCHAIN_ORIGIN_FP)
		unnamed->by_frame_pointer += weight;
	verdict->unnamed_frames += weight;
	return 0;
}

int verdict__add(struct verdict *verdict, const struct read_stack *stack, u64 weight)
{
	const struct callchain_cursor *cursor = stack->cursor;
	const struct callchain_cursor_node *node = cursor->first;
	bool whole = cursor->stop == CALLCHAIN_STOP_ROOT;
	bool seen[CALLCHAIN_ORIGIN_MAX] = {};
	int err = 0;

	if (stack->is_wait)
		verdict->waits[stack->state] += weight;
	else
		verdict->on_cpu += weight;

	verdict->last_break = NULL;
	if (whole)
		callchain_stops__add_whole(&verdict->stops, stack->sample, cursor, weight);
	else
		err = verdict__add_cut(verdict, stack->sample, cursor, weight);

	/* Its one frame only stands for the lack of any. */
	if (verdict->last_break && !stack->sample->ip && stack->leaf)
		return err;

	for (u64 i = 0; !err && i < cursor->nr; i++, node = node->next) {
		verdict->frames[node->origin] += weight;
		if (!seen[node->origin])
			verdict->stacks_with[node->origin] += weight;
		seen[node->origin] = true;

		if (!callchain_cursor_node__has_name(node))
			err = verdict__add_unnamed(verdict, node, weight);
	}
	verdict->all_frames += cursor->nr * weight;

	if (whole && !seen[CALLCHAIN_ORIGIN_JOINED])
		verdict->measured += weight;
	return err ?: rivals__add(&verdict->rivals, cursor, weight);
}

/* Add @whole to @findings, and @part, which has as many samples, to that. */
static int findings__add_with_part(struct findings *findings, const struct finding *whole,
				   const struct finding *part)
{
	struct finding *added = findings__add(findings, whole);

	return added && findings__add(&added->parts, part) ? 0 : -ENOMEM;
}

static int verdict__list_site(struct verdict *verdict, const struct site *site, const char *cure)
{
	const struct stack_break *brk = site->brk;
	const char *dso = finding__dso_name(brk->dso);
	const struct finding cause = {
		.stop = brk->stop, .cause = brk->cause, .cure = cure, .samples = site->samples,
	};
	const struct finding place = {
		.dso = dso, .function = site->function, .samples = site->samples,
	};
	const struct finding in_dso = { .stop = brk->stop, .dso = dso, .samples = site->samples };
	const struct finding function = { .function = site->function, .samples = site->samples };
	int err = findings__add_with_part(&verdict->causes, &cause, &place);

	if (err || !stack_cause__has_place(brk->cause))
		return err;
	return findings__add_with_part(&verdict->breaks, &in_dso, &function);
}

static int verdict__list_sites(struct verdict *verdict)
{
	/* By break: finding a cure may mean searching for files. */
	struct u64_map cures = {};
	struct u64_map_slot *slot;
	int err = 0;

	u64_map__for_each(&verdict->sites, slot) {
		const struct site *site = slot->value;
		const char *cure = u64_map__find(&cures, (uintptr_t)site->brk) ?:
				   callchain_stops__cure(&verdict->stops, site->brk);

		err = u64_map__set(&cures, (uintptr_t)site->brk, (void *)cure) ?:
		      verdict__list_site(verdict, site, cure);
		if (err)
			break;
	}
	u64_map__exit(&cures);
	return err;
}

/* The cure of the commonest cause among the stacks of @in_dso. */
static const char *verdict__break_cure(const struct verdict *verdict, const struct finding *in_dso)
{
	const struct stack_break *most = NULL;
	struct u64_map_slot *slot;

	u64_map__for_each(&verdict->stops.breaks, slot) {
		const struct stack_break *brk = slot->value;

		if (brk->stop != in_dso->stop || !stack_cause__has_place(brk->cause) ||
		    strcmp(finding__dso_name(brk->dso), in_dso->dso))
			continue;
		if (!most || brk->samples > most->samples ||
		    (brk->samples == most->samples && brk->cause < most->cause))
			most = brk;
	}
	return callchain_stops__cure(&verdict->stops, most);
}

static const char *unnamed_dso__cure(const struct unnamed_dso *unnamed,
				     const struct cure_context *context)
{
	if (!unnamed->dso && 2 * unnamed->by_frame_pointer > unnamed->frames)
		return cure__for_false_frames(context);
	return cure__for_unnamed(context, unnamed->dso, unnamed->runtime);
}

static int verdict__list_unnamed(struct verdict *verdict)
{
	struct u64_map_slot *slot;

	u64_map__for_each(&verdict->unnamed_dsos, slot) {
		const struct unnamed_dso *unnamed = slot->value;
		const struct finding finding = {
			.dso = finding__dso_name(unnamed->dso),
			.cure = unnamed_dso__cure(unnamed, &verdict->stops.context),
			.samples = unnamed->samples,
			.frames = unnamed->frames,
		};

		if (!findings__add(&verdict->unnamed, &finding))
			return -ENOMEM;
	}
	return 0;
}

static int list_reused_map(struct dso *dso, struct machine *machine, void *maps)
{
	bool has_times;
	const struct finding finding = {
		.dso = finding__dso_name(dso),
		.frames = dso__jit_nr_reused(dso, &has_times),
	};

	if (has_times && machine->jit_time)
		return 0;
	return !finding.frames || findings__add(maps, &finding) ? 0 : -ENOMEM;
}

int verdict__finish(struct verdict *verdict, const struct stitch_reader *reader)
{
	u64 min_samples = DIV_ROUND_UP(verdict->stops.total, VERDICT_RAREST);
	int err;

	verdict->lost = lost_samples__count(&reader->lost);
	if (verdict->lost)
		verdict->lost_percent = 100.0 * verdict->lost / (verdict->lost + reader->records);
	verdict->stops.context.lost = verdict->lost;
	/* Whoever says --no-join knows of joining. */
	verdict->stops.context.unjoined = false;

	err = verdict__list_sites(verdict) ?:
	      verdict__list_unnamed(verdict) ?:
	      rivals__list(&verdict->rivals, &verdict->contested) ?:
	      machine__for_each_dso(&reader->session->machines.host, list_reused_map,
				    &verdict->reused_maps);
	if (err)
		return err;

	findings__sort(&verdict->causes, min_samples);
	findings__sort(&verdict->breaks, min_samples);
	findings__sort(&verdict->unnamed, min_samples);
	findings__sort(&verdict->reused_maps, /*min_samples=*/0);

	/* A caller that was seen only once is a rival all the same. */
	findings__sort(&verdict->contested, /*min_samples=*/0);
	findings__prune(&verdict->contested, min_samples);

	for (size_t i = 0; i < verdict->breaks.nr; i++) {
		struct finding *in_dso = verdict->breaks.items[i];

		in_dso->cure = verdict__break_cure(verdict, in_dso);
	}
	return 0;
}

void verdict__exit(struct verdict *verdict)
{
	struct u64_map_slot *slot;

	findings__exit(&verdict->causes);
	findings__exit(&verdict->breaks);
	findings__exit(&verdict->contested);
	findings__exit(&verdict->unnamed);
	findings__exit(&verdict->reused_maps);

	u64_map__free_all(&verdict->sites);

	u64_map__for_each(&verdict->unnamed_dsos, slot) {
		struct unnamed_dso *unnamed = slot->value;

		dso__put(unnamed->dso);
		free(unnamed);
	}
	u64_map__exit(&verdict->unnamed_dsos);

	rivals__exit(&verdict->rivals);
	callchain_stops__exit(&verdict->stops);
}

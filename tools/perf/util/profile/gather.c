// SPDX-License-Identifier: GPL-2.0
/* Read a recording into a profile. */
#include "profile/profile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "callchain.h"
#include "debug.h"
#include "dso.h"
#include "env.h"
#include "evlist.h"
#include "evsel.h"
#include "profile/frames.h"
#include "sample.h"
#include "session.h"
#include "srcline.h"
#include "stitch/reader.h"
#include "stitch/verdict.h"
#include "thread.h"

/*
 * Waits are timed and not sampled, but short ones are drawn by lot, and none lasts quite
 * as long twice. They get the noise that a sample in each such span of time would have.
 */
#define TIMED_GRAIN_NS	NSEC_PER_MSEC

/**
 * struct gatherer - The reading of one recording.
 * @reader: Its reader.
 * @profile: What it is added to.
 * @recording: Its part of that.
 * @frames: For profile__add_cursor().
 * @causes: From each struct stack_break to the node that stands for it.
 * @cpu: The verdict on the samples, less the waits where there are both.
 * @wall: That on elapsed time.
 */
struct gatherer {
	struct stitch_reader reader;
	struct profile *profile;
	struct profile_recording *recording;
	struct u64_map frames, causes;
	struct verdict cpu, wall;
};

static int profile__add_stand_in_node(struct profile *profile, u32 parent, const char *name,
				      enum function_kind kind, const char *dso)
{
	int frame = profile__add_stand_in(profile, name, kind, dso);

	return frame < 0 ? frame : profile__add_child(profile, parent, frame);
}

/* Count @stack in the verdicts, and set *@brk to why it is cut, if either says. */
static int gatherer__judge(struct gatherer *gatherer, const struct read_stack *stack,
			   const struct stack_break **brk)
{
	bool is_only_time = stack->is_left_over || (stack->is_wait && stack->wall_ns);
	int err = 0;

	if (stack->wall_ns) {
		err = verdict__add(&gatherer->wall, stack, stack->wall_ns);
		*brk = gatherer->wall.last_break;
	}
	if (!err && !is_only_time) {
		err = verdict__add(&gatherer->cpu, stack, /*weight=*/1);
		*brk = gatherer->cpu.last_break;
	}
	return err;
}

/* The node under which the stacks of @brk go, or 0 if there is none yet. @brk may be NULL. */
static u32 gatherer__find_cut(const struct gatherer *gatherer, const struct stack_break *brk)
{
	void *node = u64_map__find(&gatherer->causes, (uintptr_t)brk);

	return (uintptr_t)node;
}

static int gatherer__add_cut(struct gatherer *gatherer, const struct stack_break *brk)
{
	struct profile *profile = gatherer->profile;
	int node = gatherer__find_cut(gatherer, brk);
	const char *dso = "";
	char name[256];

	if (node)
		return node;

	node = profile__add_stand_in_node(profile, 0, "[truncated]", FUNCTION_MISSING, dso);
	if (node >= 0 && brk) {
		scnprintf(name, sizeof(name), "[%s]", stack_cause__name(brk->cause));
		if (brk->dso && stack_cause__has_place(brk->cause)) {
			dso = dso__name(brk->dso);
			scnprintf(name, sizeof(name), "[%s in %s]", stack_cause__name(brk->cause),
				  dso__short_name(brk->dso));
		}
		node = profile__add_stand_in_node(profile, node, name, FUNCTION_MISSING, dso);
	}
	if (node < 0)
		return node;
	return u64_map__set(&gatherer->causes, (uintptr_t)brk, (void *)(uintptr_t)node) ?: node;
}

/* Returns the node of the innermost frame. */
static int gatherer__add_nodes(struct gatherer *gatherer, const struct read_stack *stack)
{
	struct profile *profile = gatherer->profile;
	const struct stack_break *brk = NULL;
	int node = 0;

	if (profile->opts.verdicts && gatherer__judge(gatherer, stack, &brk))
		return -ENOMEM;

	if (stack->cursor->stop != CALLCHAIN_STOP_ROOT)
		node = gatherer__add_cut(gatherer, brk);
	if (node >= 0)
		node = profile__add_cursor(profile, &gatherer->frames, node, stack->cursor);
	if (node < 0 || !stack->leaf)
		return node;

	return profile__add_stand_in_node(profile, node, stack->leaf,
					  stack->is_wait ? FUNCTION_WAIT : FUNCTION_MISSING, "");
}

static int profile__add_thread(struct profile *profile, struct thread *thread)
{
	int comm = profile__add_string(profile, thread__comm_str(thread));
	const struct profile_thread key = { thread__pid(thread), thread__tid(thread), comm };

	return comm < 0 ? comm : intern_table__add(&profile->threads, &key);
}

static int profile__add_event(struct profile *profile, struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	int name = profile__add_string(profile, evsel__name(evsel));
	const struct profile_event event = {
		.recording = profile->nr_recordings,
		.name = name,
		.is_time = evsel__is_clock(evsel) || evsel__is_wait_event(evsel),
		.is_wait = evsel__is_wait_event(evsel),
		.frequency = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
		.position = evsel->core.idx,
	};

	return name < 0 ? name : intern_table__add(&profile->events, &event);
}

/* The variance that a stack adds to a sum of costs. */
static double read_stack__variance(const struct read_stack *stack, bool wall)
{
	double cost = wall ? stack->wall_ns : stack->sample->period;

	if (stack->is_wait || stack->is_left_over)
		return cost * TIMED_GRAIN_NS;
	return cost * cost;
}

static int gatherer__stack(struct stitch_reader *reader, const struct read_stack *stack)
{
	struct gatherer *gatherer = container_of(reader, struct gatherer, reader);
	struct profile *profile = gatherer->profile;
	int node = gatherer__add_nodes(gatherer, stack);
	int thread = profile__add_thread(profile, stack->thread);
	int event = profile__add_event(profile, stitch_reader__event(reader, stack->sample->evsel));
	const struct profile_entry key = { .node = node, .thread = thread, .event = event };
	struct profile_entry *entry;
	bool is_whole = stack->cursor->stop == CALLCHAIN_STOP_ROOT;
	int index;

	if (node < 0 || thread < 0 || event < 0)
		return -ENOMEM;
	index = intern_table__add(&profile->entries, &key);
	if (index < 0)
		return index;

	entry = profile__entry(profile, index);
	entry->period += stack->sample->period;
	entry->wall_ns += stack->wall_ns;
	entry->variance += read_stack__variance(stack, profile->opts.wall);
	if (stack->is_left_over)
		return 0;

	entry->samples++;
	profile__event(profile, event)->samples++;
	profile__event(profile, event)->whole += is_whole;
	gatherer->recording->samples++;
	gatherer->recording->whole += is_whole;
	return 0;
}

/* Give the stand-in for each cause in @verdict its note. */
static int gatherer__explain(struct gatherer *gatherer, const struct verdict *verdict)
{
	struct profile *profile = gatherer->profile;
	struct u64_map_slot *slot;

	u64_map__for_each(&verdict->stops.breaks, slot) {
		const struct stack_break *brk = slot->value;
		u32 node = gatherer__find_cut(gatherer, brk);
		const struct profile_frame *frame;
		char *text;
		int note;

		if (!node)
			continue;
		if (asprintf(&text, "These stacks %s.\nCure: %s", stack_cause__symptom(brk->cause),
			     callchain_stops__cure(&verdict->stops, brk)) < 0)
			return -ENOMEM;

		note = profile__add_string(profile, text);
		free(text);
		if (note < 0)
			return note;

		frame = profile__node_frame(profile, node);
		profile__function(profile, frame->function)->note = note;
	}
	return 0;
}

/* Set *@string to the text of @verdict, unless that has no stacks. */
static int gatherer__conclude(struct gatherer *gatherer, struct verdict *verdict, u32 *string)
{
	char *text = NULL;
	size_t size;
	int index;
	FILE *fp;

	if (!verdict->stops.total)
		return 0;
	if (verdict__finish(verdict, &gatherer->reader) || gatherer__explain(gatherer, verdict))
		return -ENOMEM;

	fp = open_memstream(&text, &size);
	if (!fp)
		return -ENOMEM;
	verdict__fprintf(verdict, VERDICT_TOP, fp);
	index = fclose(fp) ? -ENOMEM : profile__add_string(gatherer->profile, text);
	free(text);
	if (index < 0)
		return index;

	*string = index;
	return 0;
}

static int gatherer__finish(struct gatherer *gatherer)
{
	const struct stitch_reader *reader = &gatherer->reader;
	const struct perf_env *env = perf_session__env(reader->session);
	struct profile_recording *recording = gatherer->recording;
	int path = profile__add_string(gatherer->profile, reader->path);

	if (path < 0)
		return path;

	recording->path = path;
	recording->lost = lost_samples__count(&reader->lost);
	recording->duration_ns = reader->last_time - reader->first_time;
	if (env->clock.enabled)
		recording->start_ns = env->clock.tod_ns + reader->first_time -
				      env->clock.clockid_ns;

	return gatherer__conclude(gatherer, &gatherer->wall, &recording->wall_verdict) ?:
	       gatherer__conclude(gatherer, &gatherer->cpu, &recording->verdict);
}

int profile__read(struct profile *profile, const char *path)
{
	struct gatherer gatherer = {
		.reader = {
			.stack = gatherer__stack,
			.path = path,
			.inlines = profile->opts.inlines,
			.wall = profile->opts.wall,
			.everything = profile->opts.everything,
		},
		.profile = profile,
		.recording = &profile->recordings[profile->nr_recordings],
		.wall.is_wall = true,
	};
	int err;

	srcline_full_filename = true;
	err = stitch_reader__run(&gatherer.reader);
	if (!err && !gatherer.reader.nr_stacks) {
		pr_err("%s has no samples.\n", gatherer.reader.path);
		err = -ENODATA;
	}
	err = err ?: gatherer__finish(&gatherer);
	if (err == -ENOMEM)
		pr_err("Not enough memory to sum the stacks up.\n");

	profile->nr_recordings++;
	u64_map__exit(&gatherer.frames);
	u64_map__exit(&gatherer.causes);
	verdict__exit(&gatherer.cpu);
	verdict__exit(&gatherer.wall);
	stitch_reader__exit(&gatherer.reader);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/* Write a profile as pprof's profile.proto lays it down. */
#include "profile/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "profile/profile.h"
#include "profile/protobuf.h"
#include "string2.h"

/* The numbers of the fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING,
	PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
};

enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_END, MAPPING_OFFSET, MAPPING_PATH, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
};

/* The strings that follow the profile's own in the file. */
enum word {
	WORD_SAMPLES, WORD_COUNT, WORD_WALL, WORD_NANOSECONDS,
	WORD_THREAD, WORD_PID, WORD_TID, WORD_EVENT,
	WORD_MAX,
};

static const char * const words[WORD_MAX] = {
	[WORD_SAMPLES] = "samples",	[WORD_COUNT] = "count",
	[WORD_WALL] = "wall",		[WORD_NANOSECONDS] = "nanoseconds",
	[WORD_THREAD] = "thread",	[WORD_PID] = "pid",
	[WORD_TID] = "tid",		[WORD_EVENT] = "event",
};

/* pprof has a function for each source file, and no dso. */
struct pprof_function {
	u32 name, file;
};

/**
 * struct pprof - A file being written. Each ID in it is an index plus one.
 * @profile: Its contents.
 * @out: The file.
 * @functions: Each struct pprof_function.
 * @is_written: By frame: whether the location that has it innermost is.
 */
struct pprof {
	const struct profile *profile;
	struct protobuf out;
	struct intern_table functions;
	bool *is_written;
};

static u32 pprof__word(const struct pprof *pprof, enum word word)
{
	return pprof->profile->strings.nr + word;
}

static void pprof__type(struct pprof *pprof, int field, u32 name, bool is_time)
{
	size_t start = protobuf__open(&pprof->out, field);

	protobuf__number(&pprof->out, TYPE_NAME, name);
	protobuf__number(&pprof->out, TYPE_UNIT,
			 pprof__word(pprof, is_time ? WORD_NANOSECONDS : WORD_COUNT));
	protobuf__close(&pprof->out, start);
}

static void pprof__head(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	const struct profile_event *first = profile__main_event(profile, 0);
	u32 shown = profile->opts.wall ? pprof__word(pprof, WORD_WALL) : first->name;
	struct protobuf *out = &pprof->out;

	pprof__type(pprof, PROFILE_SAMPLE_TYPE, pprof__word(pprof, WORD_SAMPLES), false);
	if (profile->opts.wall)
		pprof__type(pprof, PROFILE_SAMPLE_TYPE, shown, true);
	for (u32 i = 0; !profile->opts.wall && i < profile->events.nr; i++) {
		const struct profile_event *event = profile__event(profile, i);

		pprof__type(pprof, PROFILE_SAMPLE_TYPE, event->name, event->is_time);
	}
	protobuf__number(out, PROFILE_DEFAULT_TYPE, shown);

	pprof__type(pprof, PROFILE_PERIOD_TYPE, first->name, first->is_time);
	protobuf__number(out, PROFILE_PERIOD, first->is_time && first->frequency ?
			 NSEC_PER_SEC / first->frequency : first->period);
	protobuf__number(out, PROFILE_TIME, profile->recordings[0].start_ns);
	protobuf__number(out, PROFILE_DURATION, profile->recordings[0].duration_ns);
}

/* The node of the real caller of @node, past any frames that it is inlined into. */
static u32 profile__real_caller(const struct profile *profile, u32 node)
{
	while (profile__node_frame(profile, node)->is_inlined)
		node = profile__node(profile, node)->parent;
	return profile__node(profile, node)->parent;
}

static int pprof__location(struct pprof *pprof, u32 node)
{
	const struct profile *profile = pprof->profile;
	const struct profile_frame *frame = profile__node_frame(profile, node);
	u32 caller = profile__real_caller(profile, node);
	struct protobuf *out = &pprof->out;
	size_t start = protobuf__open(out, PROFILE_LOCATION);

	protobuf__number(out, LOCATION_ID, profile__node(profile, node)->frame + 1);
	protobuf__number(out, LOCATION_MAPPING, frame->mapping);
	protobuf__number(out, LOCATION_ADDRESS, frame->address);

	for (; node != caller; node = profile__node(profile, node)->parent) {
		struct pprof_function function;
		size_t line;
		int index;

		frame = profile__node_frame(profile, node);
		function.name = profile__function(profile, frame->function)->name;
		function.file = frame->file;
		index = intern_table__add(&pprof->functions, &function);
		if (index < 0)
			return index;

		line = protobuf__open(out, LOCATION_LINE);
		protobuf__number(out, LINE_FUNCTION, index + 1);
		protobuf__number(out, LINE_NUMBER, frame->line);
		protobuf__close(out, line);
	}
	protobuf__close(out, start);
	return 0;
}

/* Write those locations of the stack that ends in @node which are new. */
static int pprof__locations(struct pprof *pprof, u32 node)
{
	int err = 0;

	for (; node && !err; node = profile__real_caller(pprof->profile, node)) {
		u32 frame = profile__node(pprof->profile, node)->frame;

		if (!pprof->is_written[frame])
			err = pprof__location(pprof, node);
		pprof->is_written[frame] = true;
	}
	return err;
}

static void pprof__label(struct pprof *pprof, enum word key, int field, u64 value)
{
	size_t start = protobuf__open(&pprof->out, SAMPLE_LABEL);

	protobuf__number(&pprof->out, LABEL_KEY, pprof__word(pprof, key));
	protobuf__number(&pprof->out, field, value);
	protobuf__close(&pprof->out, start);
}

static void pprof__sample(struct pprof *pprof, const struct profile_entry *entry)
{
	const struct profile *profile = pprof->profile;
	const struct profile_thread *thread = profile__thread(profile, entry->thread);
	struct protobuf *out = &pprof->out;
	size_t start = protobuf__open(out, PROFILE_SAMPLE);
	size_t list = protobuf__open(out, SAMPLE_LOCATIONS);

	for (u32 node = entry->node; node; node = profile__real_caller(profile, node))
		protobuf__varint(out, profile__node(profile, node)->frame + 1);
	protobuf__close(out, list);

	list = protobuf__open(out, SAMPLE_VALUES);
	protobuf__varint(out, entry->samples);
	if (profile->opts.wall)
		protobuf__varint(out, entry->wall_ns);
	for (u32 i = 0; !profile->opts.wall && i < profile->events.nr; i++)
		protobuf__varint(out, i == entry->event ? entry->period : 0);
	protobuf__close(out, list);

	pprof__label(pprof, WORD_THREAD, LABEL_STRING, thread->comm);
	pprof__label(pprof, WORD_PID, LABEL_NUMBER, (s32)thread->pid);
	pprof__label(pprof, WORD_TID, LABEL_NUMBER, (s32)thread->tid);
	if (profile->events.nr > 1)
		pprof__label(pprof, WORD_EVENT, LABEL_STRING,
			     profile__event(profile, entry->event)->name);
	protobuf__close(out, start);
}

static void pprof__mapping(struct pprof *pprof, u32 index)
{
	const struct profile_mapping *mapping = profile__mapping(pprof->profile, index);
	struct protobuf *out = &pprof->out;
	size_t start = protobuf__open(out, PROFILE_MAPPING);

	protobuf__number(out, MAPPING_ID, index + 1);
	protobuf__number(out, MAPPING_START, mapping->start);
	protobuf__number(out, MAPPING_END, mapping->end);
	protobuf__number(out, MAPPING_OFFSET, mapping->offset);
	protobuf__number(out, MAPPING_PATH, mapping->path);
	protobuf__number(out, MAPPING_BUILD_ID, mapping->build_id);

	/* Or pprof would look the addresses up again, in whatever has that path by then. */
	protobuf__number(out, MAPPING_HAS_FUNCTIONS, true);
	protobuf__number(out, MAPPING_HAS_FILES, true);
	protobuf__number(out, MAPPING_HAS_LINES, true);
	protobuf__number(out, MAPPING_HAS_INLINES, true);
	protobuf__close(out, start);
}

/* The outermost frame of a thread is in the C library. */
static bool may_be_program(const char *path)
{
	return *path == '/' && !strglobmatch(path, "*.so") && !strstr(strrchr(path, '/'), ".so.");
}

/* The first must be that of the program: take the one that most samples start in. */
static int pprof__mappings(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	u64 *samples = calloc(profile->mappings.nr + 1, sizeof(*samples));
	u32 program = 0;
	u64 most = 0;

	if (!samples)
		return -ENOMEM;

	for (u32 i = 0; i < profile->entries.nr; i++) {
		const struct profile_entry *entry = profile__entry(profile, i);
		u32 outermost = 0;

		for (u32 node = entry->node; node; node = profile__node(profile, node)->parent)
			outermost = profile__node_frame(profile, node)->mapping ?: outermost;
		if (outermost)
			samples[outermost - 1] += entry->samples;
	}

	for (u32 i = 0; i < profile->mappings.nr; i++) {
		const char *path = profile__string(profile, profile__mapping(profile, i)->path);

		if (may_be_program(path) && samples[i] >= most) {
			program = i;
			most = samples[i] + 1;
		}
	}
	free(samples);

	if (profile->mappings.nr)
		pprof__mapping(pprof, program);
	for (u32 i = 0; i < profile->mappings.nr; i++) {
		if (i != program)
			pprof__mapping(pprof, i);
	}
	return 0;
}

static void pprof__names(struct pprof *pprof)
{
	const struct pprof_function *functions = pprof->functions.items;
	struct protobuf *out = &pprof->out;

	for (u32 i = 0; i < pprof->functions.nr; i++) {
		size_t start = protobuf__open(out, PROFILE_FUNCTION);

		protobuf__number(out, FUNCTION_ID, i + 1);
		protobuf__number(out, FUNCTION_NAME, functions[i].name);
		protobuf__number(out, FUNCTION_SYSTEM_NAME, functions[i].name);
		protobuf__number(out, FUNCTION_FILE, functions[i].file);
		protobuf__close(out, start);
	}

	for (u32 i = 0; i < pprof->profile->strings.nr; i++)
		protobuf__string(out, PROFILE_STRING, profile__string(pprof->profile, i));
	for (int word = 0; word < WORD_MAX; word++)
		protobuf__string(out, PROFILE_STRING, words[word]);
}

int profile__write_pprof(const struct profile *profile, FILE *fp)
{
	struct pprof pprof = {
		.profile = profile,
		.functions = INTERN_KEYS(struct pprof_function),
		.is_written = calloc(profile->frames.nr, sizeof(bool)),
	};
	int err;

	if (!pprof.is_written)
		return -ENOMEM;

	protobuf__init(&pprof.out);
	pprof__head(&pprof);
	err = pprof__mappings(&pprof);
	for (u32 i = 0; !err && i < profile->entries.nr; i++) {
		const struct profile_entry *entry = profile__entry(profile, i);

		err = pprof__locations(&pprof, entry->node);
		pprof__sample(&pprof, entry);
	}
	pprof__names(&pprof);
	err = err ?: protobuf__write_gzip(&pprof.out, fp);

	protobuf__exit(&pprof.out);
	intern_table__exit(&pprof.functions);
	free(pprof.is_written);
	return err;
}

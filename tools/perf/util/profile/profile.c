// SPDX-License-Identifier: GPL-2.0
#include "profile/profile.h"

#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "json-string.h"
#include "strbuf.h"

int profile__init(struct profile *profile, const struct profile_opts *opts)
{
	/* No child has the key of the root. */
	const struct profile_node root = { .frame = UINT32_MAX };

	*profile = (struct profile){
		.opts = *opts,
		.functions = INTERN_TABLE(struct profile_function, dso),
		.frames = INTERN_KEYS(struct profile_frame),
		.mappings = INTERN_KEYS(struct profile_mapping),
		.nodes = INTERN_TABLE(struct profile_node, last_child),
		.threads = INTERN_KEYS(struct profile_thread),
		.events = INTERN_TABLE(struct profile_event, is_time),
		.entries = INTERN_TABLE(struct profile_entry, samples),
	};
	string_table__init(&profile->strings);
	return profile__add_string(profile, "") ?: intern_table__add(&profile->nodes, &root);
}

void profile__exit(struct profile *profile)
{
	string_table__exit(&profile->strings);
	intern_table__exit(&profile->functions);
	intern_table__exit(&profile->frames);
	intern_table__exit(&profile->mappings);
	intern_table__exit(&profile->nodes);
	intern_table__exit(&profile->threads);
	intern_table__exit(&profile->events);
	intern_table__exit(&profile->entries);
}

int profile__add_string(struct profile *profile, const char *text)
{
	struct strbuf valid = STRBUF_INIT;
	int index;

	if (!text[utf8__span(text)])
		return string_table__add(&profile->strings, text);

	index = strbuf_add_utf8(&valid, text) ?: string_table__add(&profile->strings, valid.buf);
	strbuf_release(&valid);
	return index;
}

int profile__add_child(struct profile *profile, u32 parent, u32 frame)
{
	const struct profile_node node = { .parent = parent, .frame = frame };
	int child = profile__node(profile, parent)->last_child;

	if (profile__node(profile, child)->frame == frame)
		return child;

	child = intern_table__add(&profile->nodes, &node);
	if (child >= 0)
		profile__node(profile, parent)->last_child = child;
	return child;
}

static bool profile_event__precedes(const struct profile_event *a, const struct profile_event *b)
{
	if (!a->samples != !b->samples)
		return a->samples;
	if (a->is_wait != b->is_wait)
		return b->is_wait;
	return a->position < b->position;
}

const struct profile_event *profile__main_event(const struct profile *profile, u32 recording)
{
	const struct profile_event *first = NULL;

	for (u32 i = 0; i < profile->events.nr; i++) {
		const struct profile_event *event = profile__event(profile, i);

		if (event->recording != recording)
			continue;
		if (!first || profile_event__precedes(event, first))
			first = event;
	}
	return first;
}

/* The event of @recording that has the name of the first one's main event; else its own. */
static u32 profile__event_to_keep(const struct profile *profile, u32 recording)
{
	u32 name = profile__main_event(profile, 0)->name;

	for (u32 i = 0; i < profile->events.nr; i++) {
		const struct profile_event *event = profile__event(profile, i);

		if (event->recording == recording && event->name == name)
			return i;
	}
	return profile__main_event(profile, recording) - profile__event(profile, 0);
}

void profile__keep_one_event(struct profile *profile)
{
	u32 kept[ARRAY_SIZE(profile->recordings)], nr = 0;

	/* Elapsed time is made of two. */
	if (profile->opts.wall || profile->events.nr == profile->nr_recordings)
		return;

	for (u32 i = 0; i < profile->nr_recordings; i++) {
		kept[i] = profile__event_to_keep(profile, i);
		profile->recordings[i].samples = profile__event(profile, kept[i])->samples;
		profile->recordings[i].whole = profile__event(profile, kept[i])->whole;
	}
	for (u32 i = 0; i < profile->events.nr; i++) {
		struct profile_event *event = profile__event(profile, i);

		if (i != kept[event->recording])
			event->samples = 0;
	}
	for (u32 i = 0; i < profile->entries.nr; i++) {
		const struct profile_entry *entry = profile__entry(profile, i);

		if (profile__event(profile, entry->event)->samples)
			*profile__entry(profile, nr++) = *entry;
	}
	profile->entries.nr = nr;
	pr_warning("There are several events. This is %s; choose another with --event.\n",
		   profile__cost_name(profile, 0));
}

bool profile__cost_is_time(const struct profile *profile, u32 recording)
{
	return profile->opts.wall || profile__main_event(profile, recording)->is_time;
}

const char *profile__cost_name(const struct profile *profile, u32 recording)
{
	if (profile->opts.wall)
		return "wall time";
	return profile__string(profile, profile__main_event(profile, recording)->name);
}

const char *function_kind__name(enum function_kind kind)
{
	static const char * const names[FUNCTION_KIND_MAX] = {
		[FUNCTION_USER]		= "user",
		[FUNCTION_KERNEL]	= "kernel",
		[FUNCTION_GENERATED]	= "generated",
		[FUNCTION_WAIT]		= "wait",
		[FUNCTION_MISSING]	= "missing",
	};

	return names[kind];
}

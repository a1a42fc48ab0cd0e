// SPDX-License-Identifier: GPL-2.0
/* Read the files of a directory so that few of their events are queued at once. */
#include "read-turns.h"

#include <linux/zalloc.h>

#include "evlist.h"
#include "evsel.h"
#include "ordered-events.h"
#include "session.h"

#define EVENTS_PER_TURN	64

struct read_turns {
	struct ordered_events *oe;
	/* Rings that are written backward are in no order of time. */
	bool files_in_order;
	/* How many events were queued when the current turn began. */
	unsigned int queued_before;
	int current, nr_files;
	struct read_turns_file {
		/* Of the last event that it queued in its latest turn, and in the one before. */
		u64 turn_time, safe_time;
		bool done;
	} files[];
};

struct read_turns *read_turns__new(struct perf_session *session, int nr_files)
{
	struct read_turns *turns = zalloc(sizeof(*turns) + nr_files * sizeof(turns->files[0]));
	struct evsel *evsel;

	if (!turns)
		return NULL;

	turns->oe = &session->ordered_events;
	turns->nr_files = nr_files;
	turns->files_in_order = true;
	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel->core.attr.write_backward)
			turns->files_in_order = false;
	}
	return turns;
}

bool read_turns__is_over(const struct read_turns *turns)
{
	return turns->oe->nr_events >= turns->queued_before + EVENTS_PER_TURN;
}

/* Of equals, the first after the current one. That one itself if all are done. */
static int read_turns__furthest_behind(const struct read_turns *turns)
{
	const struct read_turns_file *files = turns->files;
	int found = turns->current;

	for (int step = turns->nr_files; step > 0; step--) {
		int i = (turns->current + step) % turns->nr_files;

		if (!files[i].done &&
		    (files[found].done || files[i].safe_time <= files[found].safe_time))
			found = i;
	}
	return found;
}

int read_turns__next(struct read_turns *turns, bool done)
{
	struct read_turns_file *file = &turns->files[turns->current];
	struct ordered_events *oe = turns->oe;
	bool queued = oe->nr_events > turns->queued_before && oe->last;

	file->done = done;
	/* File 0 may be in any order. */
	if (turns->files_in_order && turns->current > 0 && queued) {
		file->safe_time = file->turn_time;
		file->turn_time = oe->last->timestamp;
	}

	turns->current = read_turns__furthest_behind(turns);
	file = &turns->files[turns->current];
	if (!file->done) {
		int err = ordered_events__flush_time(oe, file->safe_time);

		if (err < 0)
			return err;
	}

	turns->queued_before = oe->nr_events;
	return turns->current;
}

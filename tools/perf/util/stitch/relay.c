// SPDX-License-Identifier: GPL-2.0
#include "stitch/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "binaries/handover.h"
#include "binaries/mapped-file.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "time-utils.h"
#include "waits/wait.h"

/* While the ring buffers are never empty, records are sent in batches of this size. */
#define BATCH_BYTES		SZ_64K
/* A dump up to this size costs less in the pipe than in the store. */
#define INLINE_DUMP_MAX_BYTES	SZ_2K
/* What is left of a dump that is shortened: as much as perf record takes. */
#define SHORT_DUMP_BYTES	SZ_8K
/* The second half of the room has this many levels. Each keeps half as many samples. */
#define NR_LEVELS		8

/*
 * The reader holds records until two more rounds have ended, and looks at its clock only
 * when one does. So after the last record, empty rounds follow for a second.
 */
#define EMPTY_ROUND_NS		(100 * NSEC_PER_MSEC)
#define NR_EMPTY_ROUNDS		10

/* The fields of a sample that come before its period. Each takes eight bytes. */
#define FIELDS_BEFORE_PERIOD								\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

struct stitch_relay {
	int fd;
	struct handover *handover;
	struct dump_store *store;
	struct stitch_relay_stats *stats;
	int (*see)(void *arg, union perf_event *event);
	void *see_arg;
	/* A ring, which starts over whenever it is empty, so as to stay in the cache. */
	char *backlog;
	/* The bytes that were put into it and taken out of it since then. */
	u64 head, tail;
	/* Since the last record: the empty rounds, and when the next is due. */
	unsigned int nr_empty_rounds;
	u64 next_round;
	unsigned short lot[3];
	/* A record that the end of a ring buffer has split, or that is being changed. */
	size_t partial_len;
	u64 partial[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
};

struct stitch_relay *stitch_relay__new(int fd, struct handover *handover, struct dump_store *store,
				       struct stitch_relay_stats *stats)
{
	struct stitch_relay *relay = zalloc(sizeof(*relay));

	if (!relay)
		return NULL;

	relay->fd = fd;
	relay->handover = handover;
	relay->store = store;
	relay->stats = stats;
	relay->backlog = malloc(STITCH_RELAY_MAX_BYTES);
	if (!relay->backlog || fcntl(fd, F_SETFL, O_NONBLOCK)) {
		free(relay->backlog);
		zfree(&relay);
	}
	return relay;
}

void stitch_relay__watch(struct stitch_relay *relay,
			 int (*see)(void *arg, union perf_event *event), void *arg)
{
	relay->see = see;
	relay->see_arg = arg;
}

/* Write what the pipe takes, and wait for it while more than @keep bytes are left. */
static int drain(struct stitch_relay *relay, size_t keep)
{
	while (relay->tail != relay->head) {
		size_t at = relay->tail % STITCH_RELAY_MAX_BYTES;
		size_t left = relay->head - relay->tail;
		ssize_t n = write(relay->fd, relay->backlog + at,
				  min_t(size_t, left, STITCH_RELAY_MAX_BYTES - at));
		struct pollfd writable = { .fd = relay->fd, .events = POLLOUT };

		if (n >= 0)
			relay->tail += n;
		else if (errno != EAGAIN && errno != EINTR)
			return -1;
		else if (left > keep)
			poll(&writable, 1, -1);
		else
			return 0;
	}
	relay->head = 0;
	relay->tail = 0;
	return 0;
}

static void put(struct stitch_relay *relay, const void *data, size_t size)
{
	size_t at = relay->head % STITCH_RELAY_MAX_BYTES;
	size_t first = min_t(size_t, size, STITCH_RELAY_MAX_BYTES - at);

	memcpy(relay->backlog + at, data, first);
	memcpy(relay->backlog, data + first, size - first);
	relay->head += size;
}

/**
 * struct dump_field - What takes the place of a sample's dump.
 * @data: The bytes.
 * @size: How many, a multiple of eight.
 * @filled: How many of them are stack. If none of some are, they are a ticket.
 */
struct dump_field {
	const void *data;
	u64 size, filled;
};

/*
 * A dump is laid out as { u64 size; char data[size]; u64 filled; }, without the
 * last field if the size is 0.
 */
static void put_sample(struct stitch_relay *relay, const union perf_event *event,
		       const struct perf_sample *sample, const struct dump_field *field)
{
	const struct stack_dump *dump = &sample->user_stack;
	const u64 *old_size = (const void *)event + dump->offset;
	const char *rest = dump->data + *old_size + sizeof(u64);
	size_t rest_size = (const char *)event + event->header.size - rest;
	size_t filled_size = field->size ? sizeof(field->filled) : 0;
	union perf_event *head = memmove(relay->partial, event, dump->offset);
	u64 type = sample->evsel->core.attr.sample_type;

	if (type & PERF_SAMPLE_PERIOD)
		head->sample.array[hweight64(type & FIELDS_BEFORE_PERIOD)] = sample->period;
	head->header.size = dump->offset + sizeof(field->size) + field->size + filled_size +
			    rest_size;

	put(relay, head, dump->offset);
	put(relay, &field->size, sizeof(field->size));
	put(relay, field->data, field->size);
	put(relay, &field->filled, filled_size);
	put(relay, rest, rest_size);
}

/* How far behind is the reader? 0 is not much, and NR_LEVELS as far as it can be. */
static unsigned int stitch_relay__level(const struct stitch_relay *relay)
{
	u64 in_store = dump_store__used(relay->store) * 2 * NR_LEVELS / DUMP_STORE_BYTES;
	u64 in_backlog = (relay->head - relay->tail) * 2 * NR_LEVELS / STITCH_RELAY_MAX_BYTES;
	u64 steps = max(in_store, in_backlog);

	return steps < NR_LEVELS ? 0 : min_t(u64, steps - NR_LEVELS + 1, NR_LEVELS);
}

/* Does a sample of this event stand for nothing but a period that varies anyway? */
static bool evsel__can_thin(const struct evsel *evsel)
{
	return evsel->core.attr.freq && (evsel->core.attr.sample_type & PERF_SAMPLE_PERIOD);
}

static void pass_sample(struct stitch_relay *relay, const union perf_event *event,
			struct perf_sample *sample, unsigned int level)
{
	struct dump_field field = {
		.data = sample->user_stack.data,
		.filled = sample->user_stack.size,
	};
	s64 lead = rdclock() - sample->time;
	struct dump_ticket ticket;

	if (!relay->stats->clock_lead || lead < relay->stats->clock_lead)
		WRITE_ONCE(relay->stats->clock_lead, lead);

	if (level && evsel__can_thin(sample->evsel)) {
		/* Every Nth would keep step with a program's loop. */
		if (erand48(relay->lot) * (1 << level) >= 1) {
			relay->stats->thinned++;
			return;
		}
		sample->period <<= level;
	} else if (level && field.filled > SHORT_DUMP_BYTES) {
		relay->stats->shortened++;
		field.filled = SHORT_DUMP_BYTES;
	}

	field.size = PERF_ALIGN(field.filled, sizeof(u64));
	if (field.size > INLINE_DUMP_MAX_BYTES &&
	    dump_store__put(relay->store, field.data, field.filled, &ticket))
		field = (struct dump_field){ .data = &ticket, .size = sizeof(ticket) };
	put_sample(relay, event, sample, &field);
}

/* For a sample with a dump. Returns as writing does. */
static int offer_sample(struct stitch_relay *relay, union perf_event *event,
			struct perf_sample *sample)
{
	unsigned int level = stitch_relay__level(relay);

	/* The wait is still timed, and the watcher may yet get its stack. */
	if (level && evsel__has_all_waits(sample->evsel))
		return relay->see ? relay->see(relay->see_arg, event) : 0;

	pass_sample(relay, event, sample, level);
	return 0;
}

void perf_sample__fetch_dump(struct perf_sample *sample, struct dump_store *store,
			     struct dump_ticket *held)
{
	struct stack_dump *dump = &sample->user_stack;

	if (held->size)
		dump_store__release(store, *held);
	held->size = 0;

	if (dump->data && !dump->size) {
		memcpy(held, dump->data, sizeof(*held));
		dump->data = dump_store__get(store, *held);
		dump->size = held->size;
	}
}

static void put_mmap(struct stitch_relay *relay, const union perf_event *event)
{
	/* It may get a stamp, and the ring buffer is not ours to write to. */
	void *copy = memmove(relay->partial, event, event->header.size);

	handover__send(relay->handover, copy);
	put(relay, copy, event->header.size);
}

static int put_record(struct stitch_relay *relay, struct evlist *evlist, const void *record)
{
	union perf_event *event = (void *)record;
	const size_t keep = STITCH_RELAY_MAX_BYTES - PERF_SAMPLE_MAX_SIZE;
	struct perf_sample sample;
	int err = 0;

	if (relay->head - relay->tail > keep && drain(relay, keep))
		return -1;
	if (relay->see && event->header.type != PERF_RECORD_SAMPLE &&
	    relay->see(relay->see_arg, event))
		return -1;

	/* Two rounds with no reading of the rings between them would sort too much. */
	if (event->header.type == PERF_RECORD_FINISHED_ROUND)
		relay->next_round = rdclock() + EMPTY_ROUND_NS;

	perf_sample__init(&sample, /*all=*/true);
	if (event->header.type == PERF_RECORD_SAMPLE &&
	    !evlist__parse_sample(evlist, event, &sample) && sample.user_stack.data)
		err = offer_sample(relay, event, &sample);
	else if (perf_event__maps_code_file(event))
		put_mmap(relay, event);
	else
		put(relay, event, event->header.size);
	perf_sample__exit(&sample);
	return err;
}

int stitch_relay__write(struct stitch_relay *relay, struct evlist *evlist, const void *data,
			size_t size)
{
	/* Ring buffers split records at multiples of eight bytes, so never in the header. */
	while (size) {
		const struct perf_event_header *header = relay->partial_len ? relay->partial : data;
		size_t len = min(size, header->size - relay->partial_len);
		const void *record = data;

		if (len < header->size) {
			memcpy((char *)relay->partial + relay->partial_len, data, len);
			relay->partial_len += len;
			if (relay->partial_len < header->size)
				break;

			relay->partial_len = 0;
			record = relay->partial;
		}
		if (put_record(relay, evlist, record))
			return -1;

		data += len;
		size -= len;
	}

	relay->nr_empty_rounds = 0;
	return relay->head - relay->tail < BATCH_BYTES ? 0 : drain(relay, STITCH_RELAY_MAX_BYTES);
}

void stitch_relay__idle(struct stitch_relay *relay)
{
	static const struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(round),
	};
	u64 now = rdclock();

	if (relay->nr_empty_rounds < NR_EMPTY_ROUNDS && now >= relay->next_round &&
	    relay->head - relay->tail + sizeof(round) <= STITCH_RELAY_MAX_BYTES) {
		put(relay, &round, sizeof(round));
		relay->nr_empty_rounds++;
		relay->next_round = now + EMPTY_ROUND_NS;
	}
	/* The next write meets any error again. */
	drain(relay, STITCH_RELAY_MAX_BYTES);
}

int stitch_relay__finish(struct stitch_relay *relay)
{
	int err = drain(relay, 0);

	free(relay->backlog);
	free(relay);
	return err;
}

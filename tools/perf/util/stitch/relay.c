// SPDX-License-Identifier: GPL-2.0
#include "stitch/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "binaries/handover.h"
#include "binaries/mapped-file.h"
#include "event.h"
#include "evlist.h"
#include "sample.h"

struct stitch_relay {
	int fd;
	struct handover *handover;
	/* A ring, which starts over whenever it is empty, so as to stay in the cache. */
	char *backlog;
	/* The bytes that were put into it and taken out of it since then. */
	u64 head, tail;
	/* A record that the end of a ring buffer has split, or that is being changed. */
	size_t partial_len;
	u64 partial[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
};

struct stitch_relay *stitch_relay__new(int fd, struct handover *handover)
{
	struct stitch_relay *relay = zalloc(sizeof(*relay));

	if (!relay)
		return NULL;

	relay->fd = fd;
	relay->handover = handover;
	relay->backlog = malloc(STITCH_RELAY_MAX_BYTES);
	if (!relay->backlog || fcntl(fd, F_SETFL, O_NONBLOCK)) {
		free(relay->backlog);
		zfree(&relay);
	}
	return relay;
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

/*
 * A dump is laid out as { u64 size; char data[size]; u64 filled; }, without the
 * last field if the size is 0. Make the size what is filled.
 */
static void put_trimmed(struct stitch_relay *relay, const union perf_event *event,
			const struct stack_dump *dump)
{
	const u64 *size = (const void *)event + dump->offset;
	const char *end = (const char *)event + event->header.size;
	/* What follows the data. */
	const char *rest = dump->data + *size;
	u64 new_size = PERF_ALIGN(dump->size, sizeof(u64));
	struct perf_event_header header = event->header;

	if (!new_size)
		rest += sizeof(u64);

	header.size = dump->offset + sizeof(new_size) + new_size + (end - rest);
	put(relay, &header, sizeof(header));
	put(relay, &event->header + 1, dump->offset - sizeof(header));
	put(relay, &new_size, sizeof(new_size));
	put(relay, dump->data, new_size);
	put(relay, rest, end - rest);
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

	if (relay->head - relay->tail > keep && drain(relay, keep))
		return -1;

	perf_sample__init(&sample, /*all=*/true);
	if (event->header.type == PERF_RECORD_SAMPLE &&
	    !evlist__parse_sample(evlist, event, &sample) && sample.user_stack.data)
		put_trimmed(relay, event, &sample.user_stack);
	else if (perf_event__maps_code_file(event))
		put_mmap(relay, event);
	else
		put(relay, event, event->header.size);
	perf_sample__exit(&sample);
	return 0;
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
	return drain(relay, STITCH_RELAY_MAX_BYTES);
}

int stitch_relay__finish(struct stitch_relay *relay)
{
	int err = drain(relay, 0);

	free(relay->backlog);
	free(relay);
	return err;
}

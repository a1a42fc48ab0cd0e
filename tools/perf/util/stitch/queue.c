// SPDX-License-Identifier: GPL-2.0
#include "stitch/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "callchain-origin.h"
#include "callchain-read.h"
#include "event.h"
#include "huge-alloc.h"

/* What precedes a cut sample in the queue, in the guise of a record. */
struct cut {
	struct perf_event_header header;
	struct cut_sample sample;
	u64 key;
	u32 members, chain_offset;
};

#define RECORD_CUT	UINT32_MAX

struct callchain_queue {
	struct callchain_join *join;
	const struct callchain_queue_ops *ops;
	void *arg;
	char *records;
	size_t len;
	u64 ips[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
};

struct callchain_queue *callchain_queue__new(struct callchain_join *join,
					     const struct callchain_queue_ops *ops, void *arg)
{
	struct callchain_queue *queue = zalloc(sizeof(*queue));

	if (!queue)
		return NULL;

	queue->join = join;
	queue->ops = ops;
	queue->arg = arg;
	queue->records = huge_alloc(CALLCHAIN_QUEUE_MAX_BYTES + sizeof(struct cut) +
				    PERF_SAMPLE_MAX_SIZE);
	if (!queue->records)
		zfree(&queue);
	return queue;
}

/* The first cut sample from the offset *@at on, or NULL. Its record follows it. */
static struct cut *callchain_queue__next_cut(const struct callchain_queue *queue, size_t *at)
{
	while (*at < queue->len) {
		struct perf_event_header *record = (void *)queue->records + *at;

		*at += record->size;
		if (record->type == RECORD_CUT)
			return container_of(record, struct cut, header);
	}
	return NULL;
}

static void callchain_queue__empty(struct callchain_queue *queue)
{
	struct cut *cut;
	size_t at = 0;

	while ((cut = callchain_queue__next_cut(queue, &at)))
		cut_sample__exit(&cut->sample);
	queue->len = 0;
}

void callchain_queue__delete(struct callchain_queue *queue)
{
	if (!queue)
		return;

	callchain_queue__empty(queue);
	free(queue->records);
	free(queue);
}

static void callchain_queue__rehearse(struct callchain_queue *queue)
{
	const struct cut *cut;
	size_t at = 0;

	for (u64 i = 0; (cut = callchain_queue__next_cut(queue, &at)); i++) {
		const struct ip_callchain *chain = (const void *)(cut + 1) + cut->chain_offset;
		struct unwind_stack stack;

		/* Every fourth would miss a caller that takes turns with three others. */
		if (hash_64(i, 32) > UINT32_MAX / CALLCHAIN_JOIN_REHEARSE_ONE_IN)
			continue;

		unwind_stack__init(&stack, CALLCHAIN_STITCH_MAX_STACK);
		callchain__decode(&stack, chain);
		if (stack.stop == CALLCHAIN_STOP_DUMP_END)
			callchain_join__rehearse(queue->join, &cut->sample.point,
						 &cut->sample.graph, &stack);
		unwind_stack__exit(&stack);
	}
}

static int emit(struct callchain_queue *queue, const void *data, size_t size)
{
	return queue->ops->write(queue->arg, data, size);
}

/*
 * Write the sample with the user space part of its chain replaced. The record
 * stays as it is, since its size leads to the next one in the queue.
 */
static int emit_joined(struct callchain_queue *queue, const struct cut *cut,
		       const union perf_event *event)
{
	const struct ip_callchain *chain = (const void *)event + cut->chain_offset;
	struct perf_event_header header = event->header;
	u64 user = ip_callchain__stitched_start(chain);
	size_t head = (char *)&chain->ips[user] - (char *)event;
	const char *rest = (char *)&chain->ips[chain->nr];
	size_t tail = (char *)event + event->header.size - rest;
	struct unwind_stack stack;
	unsigned int nr;
	u64 chain_nr;
	int err;

	unwind_stack__init(&stack, CALLCHAIN_STITCH_MAX_STACK);
	callchain__decode(&stack, chain);
	if (stack.stop == CALLCHAIN_STOP_DUMP_END)
		callchain_join__complete(queue->join, &cut->sample.point, &cut->sample.graph,
					 &stack);

	nr = callchain__encode(&stack, queue->ips, (UINT16_MAX - head - tail) / sizeof(u64));
	chain_nr = user + nr;
	header.size = head + nr * sizeof(u64) + tail;

	err = queue->ops->joined(queue->arg, cut->key, cut->members, &stack) ?:
	      emit(queue, &header, sizeof(header)) ?:
	      emit(queue, &event->header + 1, cut->chain_offset - sizeof(header)) ?:
	      emit(queue, &chain_nr, sizeof(chain_nr)) ?:
	      emit(queue, chain->ips, user * sizeof(u64)) ?:
	      emit(queue, queue->ips, nr * sizeof(u64)) ?:
	      emit(queue, rest, tail);
	unwind_stack__exit(&stack);
	return err;
}

int callchain_queue__flush(struct callchain_queue *queue)
{
	const struct cut *cut = NULL;
	int err = 0;

	callchain_queue__rehearse(queue);
	for (size_t at = 0; !err && at < queue->len;) {
		union perf_event *event = (void *)queue->records + at;

		at += event->header.size;
		if (event->header.type == RECORD_CUT) {
			cut = (void *)event;
			continue;
		}
		err = cut ? emit_joined(queue, cut, event) : emit(queue, event, event->header.size);
		cut = NULL;
	}
	if (!err)
		callchain_queue__empty(queue);
	return err;
}

size_t callchain_queue__bytes(const struct callchain_queue *queue)
{
	return queue->len;
}

int callchain_queue__peek(const struct callchain_queue *queue, size_t at,
			  int (*write)(void *arg, const void *data, size_t size))
{
	int err = 0;

	while (!err && at < queue->len) {
		const struct perf_event_header *record = (void *)queue->records + at;

		at += record->size;
		if (record->type != RECORD_CUT)
			err = write(queue->arg, record, record->size);
	}
	return err;
}

static void append(struct callchain_queue *queue, const struct perf_event_header *record)
{
	memcpy(queue->records + queue->len, record, record->size);
	queue->len += record->size;
}

int callchain_queue__add(struct callchain_queue *queue, const union perf_event *event)
{
	int err = 0;

	if (queue->len)
		append(queue, &event->header);
	else
		err = emit(queue, event, event->header.size);

	if (!err && callchain_join__bytes(queue->join) > CALLCHAIN_JOIN_MAX_BYTES) {
		err = callchain_queue__flush(queue);
		callchain_join__trim(queue->join);
	}
	return !err && queue->len > CALLCHAIN_QUEUE_MAX_BYTES ? callchain_queue__flush(queue) : err;
}

int callchain_queue__add_cut(struct callchain_queue *queue, const union perf_event *event,
			     size_t chain_offset, const struct cut_sample *sample, u64 key,
			     unsigned int members)
{
	const struct cut cut = {
		.header = { .type = RECORD_CUT, .size = sizeof(cut) },
		.sample = *sample,
		.key = key,
		.members = members,
		.chain_offset = chain_offset,
	};

	append(queue, &cut.header);
	return callchain_queue__add(queue, event);
}

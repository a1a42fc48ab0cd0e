/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_QUEUE_H
#define __PERF_STITCH_QUEUE_H

#include "stitch/join-sample.h"

struct callchain_queue;
union perf_event;

/* Records wait for later samples until they amount to this many bytes. */
#define CALLCHAIN_QUEUE_MAX_BYTES	(48UL << 20)

/**
 * struct callchain_queue_ops - Where a queue's records go. Both return an errno.
 * @write: Takes the records in their order, in any pieces.
 * @joined: Sees each stack that was cut, once it is as whole as it will get.
 */
struct callchain_queue_ops {
	int (*write)(void *arg, const void *data, size_t size);
	int (*joined)(void *arg, u64 key, unsigned int members, const struct unwind_stack *stack);
};

/*
 * A queue holds records back from the first cut stack on, so that the samples
 * after it can complete it too. It trims @join, which it does not own.
 */
struct callchain_queue *callchain_queue__new(struct callchain_join *join,
					     const struct callchain_queue_ops *ops, void *arg);
void callchain_queue__delete(struct callchain_queue *queue);

int callchain_queue__add(struct callchain_queue *queue, const union perf_event *event);

/**
 * callchain_queue__add_cut - Queue a sample whose stack is to be joined.
 * @queue: The queue.
 * @event: The sample, with a stitched callchain.
 * @chain_offset: Where the callchain is in @event.
 * @sample: Where it was cut. The queue takes this over.
 * @key: For the joined() operation.
 * @members: Likewise.
 *
 * Return: 0 or a negative errno.
 */
int callchain_queue__add_cut(struct callchain_queue *queue, const union perf_event *event,
			     size_t chain_offset, const struct cut_sample *sample, u64 key,
			     unsigned int members);

/* If this fails, the queue still has all of its records. */
int callchain_queue__flush(struct callchain_queue *queue);

size_t callchain_queue__bytes(const struct callchain_queue *queue);

/* Give @write the records, unjoined, that were added since the queue had @at bytes. */
int callchain_queue__peek(const struct callchain_queue *queue, size_t at,
			  int (*write)(void *arg, const void *data, size_t size));

#endif /* __PERF_STITCH_QUEUE_H */

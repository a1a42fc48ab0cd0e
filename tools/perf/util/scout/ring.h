/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SCOUT_RING_H
#define __PERF_SCOUT_RING_H

#include <stdatomic.h>
#include <linux/compiler.h>

#include "unwind-stack.h"

/* In frames, which makes 1 MB. A scout that is this far ahead has nothing to gain from more. */
#define STACK_RING_SLOTS	(1U << 15)
#define STACK_RING_CACHE_LINE	64

/**
 * struct stack_label - What comes before the frames of a stack in a ring.
 * @number: That of the sample, in the order of delivery.
 * @key: A hash of all that the stack was unwound from.
 * @nr: How many frames follow.
 * @stop: As in struct unwind_stack.
 * @cut: Likewise.
 */
struct stack_label {
	u64 number, key;
	u32 nr;
	u8 stop, cut;
};

/**
 * struct stack_ring - Stacks on their way from one writer to one reader.
 * @head: How many slots have been written.
 * @tail: How many of those the reader has done with.
 * @known_head: The reader's copy of @head, which spares it a cache miss for each stack.
 * @slots: Labels and frames.
 *
 * All zeroes is an empty ring. It has no pointers, so processes can share it. Neither
 * side ever waits for the other.
 */
struct stack_ring {
	atomic_uint head __aligned(STACK_RING_CACHE_LINE);
	atomic_uint tail __aligned(STACK_RING_CACHE_LINE);
	unsigned int known_head;
	union stack_slot {
		struct stack_label label;
		struct unwind_frame frame;
	} slots[STACK_RING_SLOTS] __aligned(STACK_RING_CACHE_LINE);
};

/**
 * stack_ring__put - Add a stack.
 * @ring: The ring.
 * @number: The sample's number, which is no lower than the last one.
 * @key: See struct stack_label.
 * @stack: The stack.
 * @first: The index of its first frame to be added.
 *
 * Return: false if there is no room.
 */
bool stack_ring__put(struct stack_ring *ring, u64 number, u64 key,
		     const struct unwind_stack *stack, unsigned int first);

/* Make room, by dropping the stacks of the samples before @number. */
void stack_ring__drop_before(struct stack_ring *ring, u64 number);

/*
 * If the oldest stack is of the sample @number and has @key, push its frames on @stack,
 * and take its stop. It stays in the ring.
 */
bool stack_ring__get(struct stack_ring *ring, u64 number, u64 key, struct unwind_stack *stack);

#endif /* __PERF_SCOUT_RING_H */

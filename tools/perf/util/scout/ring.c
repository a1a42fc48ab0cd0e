// SPDX-License-Identifier: GPL-2.0
#include "scout/ring.h"

static union stack_slot *stack_ring__slot(struct stack_ring *ring, unsigned int pos)
{
	return &ring->slots[pos % STACK_RING_SLOTS];
}

bool stack_ring__put(struct stack_ring *ring, u64 number, u64 key,
		     const struct unwind_stack *stack, unsigned int first)
{
	unsigned int head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	unsigned int used = head - atomic_load_explicit(&ring->tail, memory_order_acquire);
	unsigned int nr = stack->nr - first;

	if (nr >= STACK_RING_SLOTS - used)
		return false;

	stack_ring__slot(ring, head++)->label = (struct stack_label){
		.number = number,
		.key = key,
		.nr = nr,
		.stop = stack->stop,
		.cut = stack->cut,
	};
	for (unsigned int i = first; i < stack->nr; i++)
		stack_ring__slot(ring, head++)->frame = stack->frames[i];

	atomic_store_explicit(&ring->head, head, memory_order_release);
	return true;
}

/* The label of the stack at @pos, or NULL if none has been written there yet. */
static const struct stack_label *stack_ring__label(struct stack_ring *ring, unsigned int pos)
{
	if (pos == ring->known_head)
		ring->known_head = atomic_load_explicit(&ring->head, memory_order_acquire);

	return pos == ring->known_head ? NULL : &stack_ring__slot(ring, pos)->label;
}

void stack_ring__drop_before(struct stack_ring *ring, u64 number)
{
	unsigned int tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
	const struct stack_label *label;

	while ((label = stack_ring__label(ring, tail)) && label->number < number) {
		tail += 1 + label->nr;
		atomic_store_explicit(&ring->tail, tail, memory_order_release);
	}
}

bool stack_ring__get(struct stack_ring *ring, u64 number, u64 key, struct unwind_stack *stack)
{
	unsigned int pos = atomic_load_explicit(&ring->tail, memory_order_relaxed);
	const struct stack_label *label = stack_ring__label(ring, pos);

	if (!label || label->number != number || label->key != key ||
	    !unwind_stack__reserve(stack, label->nr))
		return false;

	for (unsigned int i = 0; i < label->nr; i++)
		stack->frames[stack->nr++] = stack_ring__slot(ring, ++pos)->frame;
	stack->stop = label->stop;
	stack->cut = label->cut;
	return true;
}

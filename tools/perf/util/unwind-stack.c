// SPDX-License-Identifier: GPL-2.0
#include "unwind-stack.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

void unwind_stack__init(struct unwind_stack *stack, unsigned int max)
{
	stack->frames = stack->room;
	stack->nr = 0;
	stack->user = 0;
	stack->max = max;
	stack->alloc = ARRAY_SIZE(stack->room);
	stack->stop = CALLCHAIN_STOP_ROOT;
	stack->cut = CALLCHAIN_CUT_UNKNOWN;
}

void unwind_stack__exit(struct unwind_stack *stack)
{
	if (stack->frames != stack->room)
		free(stack->frames);
}

static bool unwind_stack__grow(struct unwind_stack *stack)
{
	struct unwind_frame *frames = malloc(2 * sizeof(*frames) * stack->alloc);

	if (!frames)
		return false;

	memcpy(frames, stack->frames, sizeof(*frames) * stack->nr);
	unwind_stack__exit(stack);
	stack->frames = frames;
	stack->alloc *= 2;
	return true;
}

bool unwind_stack__reserve(struct unwind_stack *stack, unsigned int nr)
{
	while (stack->alloc - stack->nr < nr) {
		if (!unwind_stack__grow(stack))
			return false;
	}
	return true;
}

struct unwind_frame *unwind_stack__push(struct unwind_stack *stack, u64 ip,
					enum callchain_origin origin, bool is_activation)
{
	if (stack->nr >= stack->max || (stack->nr == stack->alloc && !unwind_stack__grow(stack))) {
		stack->stop = CALLCHAIN_STOP_MAX_STACK;
		return NULL;
	}

	stack->frames[stack->nr] = (struct unwind_frame){
		.ip = ip,
		.origin = origin,
		.cpumode = PERF_RECORD_MISC_USER,
		.is_activation = is_activation,
	};
	return &stack->frames[stack->nr++];
}

void unwind_stack__append_user(struct unwind_stack *stack, const struct unwind_stack *from)
{
	unsigned int nr = from->nr - from->user, room = stack->max - min(stack->max, stack->nr);

	if (!unwind_stack__reserve(stack, min(nr, room)))
		room = stack->alloc - stack->nr;

	stack->stop = nr > room ? CALLCHAIN_STOP_MAX_STACK : from->stop;
	stack->cut = from->cut;
	nr = min(nr, room);
	memcpy(stack->frames + stack->nr, from->frames + from->user, nr * sizeof(*from->frames));
	stack->nr += nr;
}

void unwind_stack__limit(struct unwind_stack *stack, unsigned int max)
{
	stack->max = max;
	if (stack->nr > max) {
		stack->nr = max;
		stack->user = min(stack->user, max);
		stack->stop = CALLCHAIN_STOP_MAX_STACK;
	}
}

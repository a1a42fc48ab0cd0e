// SPDX-License-Identifier: GPL-2.0
/* What joining found in one pass over a file, kept for the next. */
#include "stitch/tails.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/string.h>

#include "unwind-stack.h"

/*
 * A joined frame, with all its callers, and why those end. The list ends in an
 * entry that is no frame, and that is all there is if joining was refused.
 */
struct tail {
	const struct tail *caller;
	u64 ip;
	enum callchain_stop stop;
	enum callchain_cut cut;
	bool is_activation;
};

static struct tail *join_tails__intern(struct join_tails *tails, const struct tail *wanted)
{
	u64 key = u64_map__key((uintptr_t)wanted->caller, wanted->ip);
	struct tail *tail;

	key = u64_map__key(u64_map__key(key, wanted->stop), wanted->is_activation);
	key = u64_map__key(key, wanted->cut);
	tail = u64_map__find(&tails->frames, key);
	if (tail)
		return tail;

	tail = memdup(wanted, sizeof(*wanted));
	if (tail && u64_map__set(&tails->frames, key, tail)) {
		free(tail);
		return NULL;
	}
	return tail;
}

int join_tails__add(struct join_tails *tails, u64 key, const struct unwind_stack *stack)
{
	struct tail wanted = {
		.stop = stack->stop,
		.cut = stack->cut & (CALLCHAIN_CUT_CONTESTED | CALLCHAIN_CUT_UNPROVEN),
	};
	struct tail *tail = join_tails__intern(tails, &wanted);

	for (unsigned int i = stack->nr; tail && i > 0; i--) {
		const struct unwind_frame *frame = &stack->frames[i - 1];

		if (frame->origin != CALLCHAIN_ORIGIN_JOINED)
			break;

		wanted.caller = tail;
		wanted.ip = frame->ip;
		wanted.is_activation = frame->is_activation;
		tail = join_tails__intern(tails, &wanted);
	}
	if (!tail)
		return -ENOMEM;

	/* Joining has changed nothing. */
	if (!tail->caller && !tail->cut && tail->stop == CALLCHAIN_STOP_DUMP_END)
		return 0;

	return u64_map__set(&tails->by_sample, key, tail);
}

void join_tails__complete(const struct join_tails *tails, u64 key, struct unwind_stack *stack)
{
	const struct tail *tail = u64_map__find(&tails->by_sample, key);

	if (!tail)
		return;

	stack->stop = tail->stop;
	stack->cut |= tail->cut;

	for (; tail->caller; tail = tail->caller) {
		if (!unwind_stack__push(stack, tail->ip, CALLCHAIN_ORIGIN_JOINED,
					tail->is_activation))
			return;
	}
}

void join_tails__exit(struct join_tails *tails)
{
	u64_map__free_all(&tails->frames);
	u64_map__exit(&tails->by_sample);
}

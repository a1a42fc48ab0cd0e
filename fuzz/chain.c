// SPDX-License-Identifier: GPL-2.0
/* Any callchain decodes, and what it decodes to survives being written and read again. */
#include "fuzz.h"

#include <linux/perf_event.h>

#include "callchain-origin.h"
#include "event.h"

#define MAX_ENTRIES	512

static u64 take_entry(struct fuzz_input *input)
{
	u8 kind = fuzz_input__take(input, 1);

	switch (kind % 4) {
	case 0:
		return PERF_CONTEXT_USER;
	case 1:
		return kind & 4 ? PERF_CONTEXT_KERNEL : -(u64)fuzz_input__take(input, 2);
	case 2:
		return kind;
	default:
		return fuzz_input__take(input, 8);
	}
}

/* Of the exact size, so that ASan sees a read past it. */
static struct ip_callchain *chain__new(const u64 *ips, u64 nr)
{
	struct ip_callchain *chain = malloc(sizeof(*chain) + nr * sizeof(*ips));

	chain->nr = nr;
	memcpy(chain->ips, ips, nr * sizeof(*ips));
	return chain;
}

static void write_and_read(const struct unwind_stack *stack, unsigned int room)
{
	u64 *ips = calloc(room, sizeof(*ips));
	struct ip_callchain *chain = chain__new(ips, callchain__encode(stack, ips, room));
	struct unwind_stack again;

	unwind_stack__init(&again, MAX_ENTRIES);
	if (chain->nr) {
		assert(ip_callchain__is_stitched(chain));
		callchain__decode(&again, chain);
		assert(again.nr <= stack->nr);
		assert(again.stop ==
		       (again.nr < stack->nr ? CALLCHAIN_STOP_MAX_STACK : stack->stop));
	}
	for (unsigned int i = 0; i < again.nr; i++) {
		assert(again.frames[i].ip == stack->frames[i].ip);
		assert(again.frames[i].origin == stack->frames[i].origin);
	}
	unwind_stack__exit(&again);
	free(chain);
	free(ips);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct fuzz_input input = { data, size };
	unsigned int room = fuzz_input__take(&input, 2) % (MAX_ENTRIES * 8);
	u64 ips[MAX_ENTRIES], nr = 0;
	struct unwind_stack stack;
	struct ip_callchain *chain;

	unwind_stack__init(&stack, fuzz_input__take(&input, 2) % MAX_ENTRIES);
	while (input.size && nr < MAX_ENTRIES)
		ips[nr++] = take_entry(&input);
	chain = chain__new(ips, nr);

	if (ip_callchain__is_stitched(chain)) {
		callchain__decode(&stack, chain);
		assert(stack.stop < CALLCHAIN_STOP_MAX);
		write_and_read(&stack, room);
	}
	unwind_stack__exit(&stack);
	free(chain);
	return 0;
}

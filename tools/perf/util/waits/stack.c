// SPDX-License-Identifier: GPL-2.0
#include "waits/stack.h"

#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/refcount.h>

#include "event.h"
#include "sample.h"
#include "walker/store.h"

/* The fields are those of a sample. Its registers, callchain and dump are in @words. */
struct wait_stack {
	refcount_t refcnt;
	u8 cpumode;
	struct kernel_walk *walk;
	u64 ip, cgroup, abi, mask;
	struct ip_callchain *callchain;
	struct stack_dump dump;
	u64 words[];
};

struct wait_stack *wait_stack__new(const struct perf_sample *sample, struct kernel_walk *walk)
{
	const struct regs_dump *regs = sample->user_regs;
	size_t nr_regs = regs && regs->regs ? hweight64(regs->mask) : 0;
	size_t nr_words = nr_regs + 1 + sample->callchain->nr;
	struct wait_stack *stack;

	stack = malloc(sizeof(*stack) + nr_words * sizeof(u64) + sample->user_stack.size);
	if (!stack) {
		kernel_walk__delete(walk);
		return NULL;
	}

	*stack = (struct wait_stack){
		.cpumode = sample->cpumode,
		.walk = walk,
		.ip = sample->ip,
		.cgroup = sample->cgroup,
		.callchain = (void *)(stack->words + nr_regs),
		.dump = {
			.size = sample->user_stack.size,
			.data = (void *)(stack->words + nr_words),
		},
	};
	refcount_set(&stack->refcnt, 1);
	if (nr_regs) {
		stack->abi = regs->abi;
		stack->mask = regs->mask;
		memcpy(stack->words, regs->regs, nr_regs * sizeof(u64));
	}
	memcpy(stack->callchain, sample->callchain, (nr_words - nr_regs) * sizeof(u64));
	if (stack->dump.size)
		memcpy(stack->dump.data, sample->user_stack.data, stack->dump.size);
	return stack;
}

struct wait_stack *wait_stack__get(struct wait_stack *stack)
{
	refcount_inc(&stack->refcnt);
	return stack;
}

void wait_stack__put(struct wait_stack *stack)
{
	if (!refcount_dec_and_test(&stack->refcnt))
		return;

	kernel_walk__delete(stack->walk);
	free(stack);
}

const struct kernel_walk *wait_stack__lend(struct wait_stack *stack, struct perf_sample *sample,
					   struct regs_dump *regs)
{
	sample->cpumode = stack->cpumode;
	sample->ip = stack->ip;
	sample->cgroup = stack->cgroup;
	sample->callchain = stack->callchain;
	sample->user_stack = stack->dump;
	if (stack->mask) {
		regs->abi = stack->abi;
		regs->mask = stack->mask;
		regs->regs = stack->words;
		regs->cache_mask = 0;
		sample->user_regs = regs;
	}
	return stack->walk;
}

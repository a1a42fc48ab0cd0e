// SPDX-License-Identifier: GPL-2.0
/* Merge branch records with a stack. This knows only addresses. */
#include "branch-history/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "branch.h"
#include "unwind-stack.h"

/* Without its code, an x86 call is only known to be this long, prefixes aside. */
#define CALL_MIN_BYTES		2
#define CALL_MAX_BYTES		7
/* The length of x86's syscall, sysenter and int instructions. */
#define SYSCALL_BYTES		2
/* A branch of unknown kind that goes no further forward than this is a jump. */
#define SHORT_JUMP_MAX_BYTES	32
/* This many frames in a row may have no record: a signal's two, and entry code. */
#define SKIP_MAX_FRAMES		4
/* A loop with more taken branches than this in one iteration is not folded. */
#define LOOP_MAX_BRANCHES	32

/**
 * struct step - A branch, and what merging has found out about it.
 * @branch: The branch.
 * @frame: The index of the frame that it made; 0 if that is gone.
 * @before: The frames below this index come before the branch.
 * @returned: It is a return whose call has been met.
 * @iterations: See struct history_entry.
 * @loop_cycles: Likewise, its @cycles.
 * @cycles: Those of the branch, and of the iterations that were folded into it.
 */
struct step {
	const struct branch_record *branch;
	unsigned int frame, before;
	bool returned;
	unsigned int iterations;
	u64 loop_cycles, cycles;
};

static bool branch__is_forward_within(const struct branch_record *branch, u64 bytes)
{
	return branch->to >= branch->from && branch->to - branch->from <= bytes;
}

static bool branch__may_call(const struct branch_record *branch)
{
	if (!branch->from)
		return false;
	if (branch->kind == BRANCH_KIND_UNKNOWN)
		return !branch__is_forward_within(branch, CALL_MAX_BYTES);
	return branch->kind == BRANCH_KIND_CALL;
}

static bool branch__may_return(const struct branch_record *branch)
{
	/* A jump over a call lands on its return address too. */
	if (branch->kind == BRANCH_KIND_UNKNOWN)
		return !branch__is_forward_within(branch, SHORT_JUMP_MAX_BYTES);
	return branch->kind == BRANCH_KIND_RETURN;
}

static bool branch__returns_to(const struct branch_record *call, u64 ra)
{
	u64 len = ra - call->from;

	if (call->len)
		return len == call->len;
	return len >= CALL_MIN_BYTES && len <= CALL_MAX_BYTES;
}

static bool branch__made(const struct branch_record *branch, const struct unwind_frame *frame)
{
	if (!frame->is_activation)
		return branch__returns_to(branch, frame->ip);

	/* An interrupt leaves from the frame's IP, and a system call from just before. */
	return branch->kind == BRANCH_KIND_UNKNOWN &&
	       frame->ip - branch->from <= (u64)(branch->len ?: SYSCALL_BYTES);
}

/* Has the call at @steps[i] returned? Each return stands for one call, the nearest. */
static bool take_return(struct step *steps, unsigned int i)
{
	for (unsigned int j = i; j-- > 0;) {
		if (!steps[j].returned && branch__may_return(steps[j].branch) &&
		    branch__returns_to(steps[i].branch, steps[j].branch->to)) {
			steps[j].returned = true;
			return true;
		}
	}
	return false;
}

/* The index of the frame that @branch made, which is @next or soon after it; or 0. */
static unsigned int find_frame(const struct branch_record *branch,
			       const struct unwind_stack *stack, unsigned int next)
{
	for (unsigned int i = next; i < stack->nr && i <= next + SKIP_MAX_FRAMES; i++) {
		if (branch__made(branch, &stack->frames[i]))
			return i;
	}
	return 0;
}

/*
 * Going back in time, the calls that have not returned are the frames, in order.
 * A tail call is a jump, and leaves no frame either way.
 */
static void match_calls(struct step *steps, unsigned int nr, const struct unwind_stack *stack)
{
	/* The first frame that is yet to be placed. The sampled IP comes before any branch. */
	unsigned int next = min(stack->nr, 1U);

	for (unsigned int i = 0; i < nr; i++) {
		const struct branch_record *branch = steps[i].branch;
		bool in_user = branch->from_user && branch->kind != BRANCH_KIND_LATE;

		/* All that the kernel has on its stack came after the last branch outside it. */
		if (in_user)
			next = max(next, stack->user);

		if (branch__may_call(branch) && !take_return(steps, i))
			steps[i].frame = find_frame(branch, stack, next);

		if (steps[i].frame) {
			steps[i].before = steps[i].frame;
			next = steps[i].frame + 1;
			continue;
		}

		/* The place at which the program entered the kernel came after that branch too. */
		if (in_user && next == stack->user && next < stack->nr)
			next++;
		steps[i].before = next;
	}
}

/* Are the @len branches at @other those at @first again, with no frame among them? */
static bool is_repeat(const struct step *first, const struct step *other, unsigned int len)
{
	for (unsigned int i = 0; i < len; i++) {
		const struct step *a = &first[i], *b = &other[i];

		if (a->branch->from != b->branch->from || a->branch->to != b->branch->to ||
		    a->frame || b->frame || b->before != first->before ||
		    a->iterations != b->iterations)
			return false;
	}
	return true;
}

/* Fold the iterations of a loop of @len branches at @steps. Returns how many branches go. */
static unsigned int fold_loop(struct step *steps, unsigned int nr, unsigned int len)
{
	unsigned int end = len, counter = 0;
	u64 cycles = 0;

	while (end + len <= nr && is_repeat(steps, steps + end, len))
		end += len;
	/* The count goes on the first branch that does not have an inner loop's. */
	while (counter < len && steps[counter].iterations)
		counter++;
	if (end == len || counter == len)
		return 0;

	for (unsigned int i = 0; i < end; i++)
		cycles += steps[i].cycles;
	for (unsigned int i = len; i < end; i++)
		steps[i % len].cycles += steps[i].cycles;

	steps[counter].iterations = end / len;
	steps[counter].loop_cycles = cycles;
	memmove(steps + len, steps + end, (nr - end) * sizeof(*steps));
	return end - len;
}

static unsigned int fold_loops_in(struct step *steps, unsigned int nr)
{
	for (unsigned int len = 1; len <= LOOP_MAX_BRANCHES; len++) {
		for (unsigned int i = 0; i + 2 * len <= nr; i++)
			nr -= fold_loop(steps + i, nr - i, len);
	}
	return nr;
}

int branch_history__merge(struct history_entry *entries, const struct unwind_stack *stack,
			  const struct branch_record *branches, unsigned int nr, bool fold_loops)
{
	struct step *steps = calloc(nr + 1, sizeof(*steps));
	struct history_entry *entry = entries;
	unsigned int next = 0;

	if (!steps)
		return -ENOMEM;

	for (unsigned int i = 0; i < nr; i++) {
		steps[i].branch = &branches[i];
		steps[i].cycles = branches[i].flags ? branches[i].flags->cycles : 0;
	}
	match_calls(steps, nr, stack);
	if (fold_loops)
		nr = fold_loops_in(steps, nr);

	for (const struct step *step = steps; step < steps + nr; step++) {
		while (next < step->before)
			*entry++ = (struct history_entry){ .frame = &stack->frames[next++] };

		if (step->branch->to) {
			*entry++ = (struct history_entry){
				.branch = step->branch,
				.is_target = true,
			};
		}
		if (step->branch->from) {
			*entry++ = (struct history_entry){
				.frame = step->frame ? &stack->frames[next++] : NULL,
				.branch = step->branch,
				.iterations = step->iterations,
				.cycles = step->loop_cycles,
			};
		}
	}
	while (next < stack->nr)
		*entry++ = (struct history_entry){ .frame = &stack->frames[next++] };

	free(steps);
	return entry - entries;
}

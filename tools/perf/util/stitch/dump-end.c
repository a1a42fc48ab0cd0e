// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel copies a stack until it has as much as was asked for, until the
 * record is full, or until a page is not in memory. Each has another cure.
 */
#include "stitch/dump-end.h"

#include "event.h"
#include "evsel.h"
#include "sample.h"
#include "unwind-cfi/arch.h"
#include "util/perf_regs.h"

/* In bytes: the smallest page of any architecture. */
#define MIN_PAGE_SIZE	4096
/* In bytes: a copy that faults may leave out the block that it was at. */
#define COPY_BLOCK_MAX	128
/* In bytes: the registers, branches and other fields of a sample, apart from its callchain. */
#define OTHER_FIELDS_MAX	2048

static bool fills_record(const struct perf_sample *sample)
{
	u64 chain = sample->callchain ? sample->callchain->nr * sizeof(u64) : 0;

	return sample->user_stack.size + chain + sample->raw_size + OTHER_FIELDS_MAX >=
	       PERF_SAMPLE_MAX_SIZE;
}

/* The top of the outermost frame whose place is known, or 0. */
static u64 last_cfa(const struct unwind_stack *stack)
{
	for (unsigned int i = stack->nr; i > stack->user; i--) {
		if (stack->frames[i - 1].cfa)
			return stack->frames[i - 1].cfa;
	}
	return 0;
}

enum callchain_cut perf_sample__dump_end(struct perf_sample *sample, struct thread *thread,
					 const struct unwind_stack *stack)
{
	u64 size = sample->user_stack.size, sp, end, cfa;

	if (fills_record(sample))
		return CALLCHAIN_CUT_LARGEST;
	if (size >= sample->evsel->core.attr.sample_stack_user ||
	    perf_reg_value(&sp, sample->user_regs,
			   perf_arch_reg_sp(unwind__e_machine(thread, sample))))
		return CALLCHAIN_CUT_FULL;

	/* It was not a fault that ended it: some recorders trim dumps when they fall behind. */
	end = sp + size;
	if (size && -end % MIN_PAGE_SIZE > COPY_BLOCK_MAX)
		return CALLCHAIN_CUT_FULL;

	/*
	 * A call touches the top of the frame that it makes. So a page that was never
	 * touched lies within one frame; any other is being faulted in or swapped out.
	 */
	cfa = last_cfa(stack);
	return cfa > end && cfa - end <= MIN_PAGE_SIZE ? CALLCHAIN_CUT_ABSENT :
							 CALLCHAIN_CUT_UNTOUCHED;
}

// SPDX-License-Identifier: GPL-2.0
#include "stitch/prefault.h"

#include <internal/lib.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "dwarf-regs.h"
#include "evsel.h"
#include "sample.h"
#include "u64-map.h"
#include "unwind-stack.h"
#include "util/perf_regs.h"

/* Samples that were on their way are cut at the same page. Later ones show that it was freed. */
#define RETRY_NS	(20 * NSEC_PER_MSEC)
#define PAGES_MAX	(SZ_64K / SZ_4K + 1)

static bool stack_prefaulter__is_due(struct stack_prefaulter *prefaulter,
				     const struct perf_sample *sample, u64 page)
{
	u64 key = u64_map__key(page, sample->pid);
	struct prefault_try *last = &prefaulter->tried[key % ARRAY_SIZE(prefaulter->tried)];

	if (last->key == key && sample->time - last->time < RETRY_NS)
		return false;

	*last = (struct prefault_try){ .key = key, .time = sample->time };
	return true;
}

static void read_pages(pid_t pid, u64 start, u64 end)
{
	char bytes[PAGES_MAX];
	struct iovec pages[PAGES_MAX], sink = { .iov_base = bytes, .iov_len = sizeof(bytes) };
	unsigned int nr = 0;

	for (u64 addr = start; addr < end && nr < PAGES_MAX; addr += page_size)
		pages[nr++] = (struct iovec){ .iov_base = (void *)(uintptr_t)addr, .iov_len = 1 };

	/* Without the right to trace the process, its stacks stay cut, and say why. */
	process_vm_readv(pid, &sink, 1, pages, nr, /*flags=*/0);
}

/* The top of the frame in which the dump ends, or 0 if no rule tells. */
static u64 cut_frame_top(const struct unwind_stack *stack, u64 dump_end)
{
	for (unsigned int i = stack->user; i < stack->nr; i++) {
		if (stack->frames[i].cfa > dump_end)
			return stack->frames[i].cfa;
	}
	return 0;
}

void stack_prefaulter__see(struct stack_prefaulter *prefaulter, struct perf_sample *sample,
			   const struct unwind_stack *stack)
{
	u64 sp, end, top, page;

	if (stack->stop != CALLCHAIN_STOP_DUMP_END || !(stack->cut & CALLCHAIN_CUT_UNTOUCHED) ||
	    perf_reg_value(&sp, sample->user_regs, perf_arch_reg_sp(EM_HOST)))
		return;

	/* Only what is known to be a frame is touched, and only if a dump can span it. */
	end = sp + sample->user_stack.size;
	top = cut_frame_top(stack, end);
	if (!top || top - sp > sample->evsel->core.attr.sample_stack_user)
		return;

	page = round_down(end, page_size);
	if (stack_prefaulter__is_due(prefaulter, sample, page))
		read_pages(sample->pid, page, top);
}

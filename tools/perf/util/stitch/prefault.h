/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_PREFAULT_H
#define __PERF_STITCH_PREFAULT_H

/**
 * DOC: Getting past untouched pages
 *
 * The kernel copies a stack without taking faults, so a dump ends at the first page
 * of a large local buffer that the program has never touched. Reading that page from
 * outside maps the shared page of zeroes there, which takes no memory and changes
 * nothing that the program can read. From then on its dumps go past the buffer.
 *
 * What is read is thrown away: it is later than the sample, and proves nothing about
 * it. The few samples that came before are left to the joiner.
 */

#include <linux/types.h>

struct perf_sample;
struct unwind_stack;

/**
 * struct stack_prefaulter - What was tried lately. It starts as all zeroes.
 * @tried: By a hash of the process and the page: that key, and the time of the sample.
 */
struct stack_prefaulter {
	struct prefault_try {
		u64 key, time;
	} tried[256];
};

/* If an untouched page has cut @stack, which is of a live process, see that it cuts no more. */
void stack_prefaulter__see(struct stack_prefaulter *prefaulter, struct perf_sample *sample,
			   const struct unwind_stack *stack);

#endif /* __PERF_STITCH_PREFAULT_H */

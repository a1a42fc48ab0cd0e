/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SKID_REPAIR_H
#define __PERF_SKID_REPAIR_H

#include <stdbool.h>

struct perf_sample;
struct thread;
struct unwind_stack;

/**
 * DOC: Skid repair
 *
 * Intel's PEBS and AMD's IBS note the IP of an event in hardware, but the kernel
 * reads the stack at the interrupt, when the program has run on. Repair puts the
 * precise IP on top of the stack, with the callers that it had:
 *
 * - A caller that had to be worked out has the origin "repaired".
 * - If the callers cannot be told, those of the interrupt stay under the IP,
 *   which then has the origin "precise".
 *
 * Other samples are left alone.
 */

/* Set by --skid-repair and unwind.skid-repair. */
extern bool skid_repair;

#define OPT_SKID_REPAIR()							\
	OPT_BOOLEAN(0, "skid-repair", &skid_repair,				\
		    "reconcile PEBS and IBS samples with their later stacks (default)")

/**
 * skid__repair_chain - Repair the frames of the callchain that the kernel recorded.
 * @stack: What callchain__read() made of it.
 * @thread: The sampled thread.
 * @sample: The sample.
 * @user: Whether the part in user space was read too.
 * @symbols: Whether the kernel's symbols may be loaded. Otherwise a sample in the
 *	kernel is left for a later reader.
 */
void skid__repair_chain(struct unwind_stack *stack, struct thread *thread,
			struct perf_sample *sample, bool user, bool symbols);

/* Does unwinding @sample teach something that the repair of later ones depends on? */
bool skid__learns_from(const struct perf_sample *sample);

/* unwind__get_stack(), with repair. */
int skid__get_stack(struct unwind_stack *stack, struct thread *thread, struct perf_sample *sample);

#endif /* __PERF_SKID_REPAIR_H */

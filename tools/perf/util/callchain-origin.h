/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_ORIGIN_H
#define __PERF_CALLCHAIN_ORIGIN_H

#include "unwind-stack.h"

struct ip_callchain;

/* The most user space frames that a stitched callchain holds. */
#define CALLCHAIN_STITCH_MAX_STACK	4096

const char *callchain_origin__name(enum callchain_origin origin);
const char *callchain_stop__name(enum callchain_stop stop);

/**
 * DOC: Stitched callchains
 *
 * The user space part of a stitched callchain holds lookup addresses, and runs
 * of PERF_CONTEXT_USER, which every reader of perf.data passes over:
 *
 * - A run of N before an address says that the frames from there on have the
 *   origin N - 1. A first frame of origin "ip" or "precise" is followed by
 *   frames of origin "cfi", unless a run says otherwise.
 * - A run of N >= 2 at the end says that the stop reason is N - 2. The kernel
 *   ends no chain so, which is how a stitched one is known.
 *
 * Before the user space part there may be a run of PERF_CONTEXT_KERNEL, with no
 * address after it. Its length stands for the enum callchain_cut of a stack that
 * is not whole.
 */

/* Does @chain, which may be NULL, end in a stop reason? */
bool ip_callchain__is_stitched(const struct ip_callchain *chain);

/* The index in a stitched @chain at which what callchain__encode() wrote starts. */
u64 ip_callchain__stitched_start(const struct ip_callchain *chain);

/* What the run before the user space part of a stitched @chain says. */
enum callchain_cut ip_callchain__cut(const struct ip_callchain *chain);

/**
 * callchain__encode - Write the user space frames of a stack, and its stop.
 * @stack: The stack.
 * @ips: Where to write.
 * @room: The capacity of @ips. Frames that do not fit are dropped, and the stop
 *	is then "max-stack".
 *
 * Return: The number of entries written; 0 if not even the stop fits.
 */
unsigned int callchain__encode(const struct unwind_stack *stack, u64 *ips, unsigned int room);

/* Push the frames of the user space part of the stitched @chain, and say why they end. */
void callchain__decode(struct unwind_stack *stack, const struct ip_callchain *chain);

#endif /* __PERF_CALLCHAIN_ORIGIN_H */

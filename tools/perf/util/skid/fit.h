/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SKID_FIT_H
#define __PERF_SKID_FIT_H

#include "code/flow.h"

struct branch_entry;
struct cfi_state;
struct skid_history;

/* The most frames that are put back, or taken off. */
#define SKID_FRAMES_MAX	32
/* Without branch records, no more calls than this are taken to have been made. */
#define SKID_CALLS_MAX	8

/**
 * struct skid_late - A stack as it was at the interrupt.
 * @frames: Its frames. The first has the IP 0 if that is not known; its CFA is
 *	then known, and its function may be.
 * @nr: How many there are.
 * @regs: The registers at the interrupt. Needed only if the IP is not known.
 * @just_returned: @regs are those that a return at the precise IP left.
 */
struct skid_late {
	const struct unwind_frame *frames;
	unsigned int nr;
	const struct cfi_state *regs;
	bool just_returned;
};

/**
 * struct skid_fit - How to get from a late stack to the callers of a precise IP.
 * @found: The fields below say how. Otherwise nothing, or too much, fits.
 * @distance: How far the program had to run for that; CODE_NEVER if it could not.
 * @drop: The number of late frames to take off.
 * @nr_ras: The length of @ras.
 * @ras: The return addresses to put back, innermost first.
 */
struct skid_fit {
	bool found;
	unsigned int distance, drop, nr_ras;
	u64 ras[SKID_FRAMES_MAX];
};

#ifdef HAVE_LIBDW_SUPPORT
/**
 * skid_fit__by_code - Find the shortest way from a precise IP to a late stack.
 * @fit: The result.
 * @code: The code.
 * @history: What earlier samples have shown.
 * @ip: The precise IP.
 * @late: The stack.
 *
 * Either the call that @ip ran in is still on the stack, or it has returned to
 * a function that is. The return address is then put back, if only one call in
 * that function can be the one.
 */
void skid_fit__by_code(struct skid_fit *fit, const struct code *code,
		       const struct skid_history *history, u64 ip, const struct skid_late *late);

/**
 * skid_fit__by_branches - Undo the calls and returns since a precise IP.
 * @fit: The result.
 * @code: The code.
 * @ip: The precise IP.
 * @late: The stack, whose first IP is known.
 * @branches: All taken branches up to that IP, the last one first.
 * @nr: How many there are.
 *
 * Return: False if the branches do not lead from the one to the other.
 */
bool skid_fit__by_branches(struct skid_fit *fit, const struct code *code, u64 ip,
			   const struct skid_late *late, const struct branch_entry *branches,
			   u64 nr);

/* The distance from the entry of the function of @late's frame @i to where that frame is. */
unsigned int skid_late__depth(const struct skid_late *late, const struct code *code,
			      unsigned int i);

/* The CFA that the rule at @ip makes of @regs; 0 if there is none. */
u64 code__cfa(const struct code *code, u64 ip, const struct cfi_state *regs);
#else
static inline void skid_fit__by_code(struct skid_fit *fit __maybe_unused,
				     const struct code *code __maybe_unused,
				     const struct skid_history *history __maybe_unused,
				     u64 ip __maybe_unused,
				     const struct skid_late *late __maybe_unused) {}

static inline bool skid_fit__by_branches(struct skid_fit *fit __maybe_unused,
					 const struct code *code __maybe_unused,
					 u64 ip __maybe_unused,
					 const struct skid_late *late __maybe_unused,
					 const struct branch_entry *branches __maybe_unused,
					 u64 nr __maybe_unused)
{
	return false;
}
#endif

#endif /* __PERF_SKID_FIT_H */

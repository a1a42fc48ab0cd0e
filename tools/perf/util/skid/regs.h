/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SKID_REGS_H
#define __PERF_SKID_REGS_H

#include <stdbool.h>
#include <linux/types.h>

struct cfi_state;
struct code;
struct skid_history;

/**
 * DOC: Telling two calls apart
 *
 * A function often calls another from several places, with the same frame. But
 * it takes the registers that it has saved into use one by one, so the set of
 * those that still have its caller's values tends to differ between the calls.
 * Samples at the call and in the callee show that set for each call.
 */

/* Learn from a frame whose registers are @state. @at_call says that it has just made a call. */
void skid_regs__learn(struct skid_history *history, const struct code *code,
		      const struct cfi_state *state, bool at_call);

/* Are @state, the registers just after a return, unlike most that were seen for @ra? */
bool skid_regs__rule_out(const struct skid_history *history, const struct code *code, u64 ra,
			 const struct cfi_state *state);

#endif /* __PERF_SKID_REGS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SKID_START_H
#define __PERF_SKID_START_H

#include "skid/fit.h"
#include "skid/history.h"
#include "unwind-cfi/rule.h"

/**
 * struct skid_sample - What a precise sample says, besides its registers and dump.
 * @model: That of its event, to which the sample adds.
 * @ip: The precise IP.
 * @retired: The instruction at @ip has run. Otherwise it is the next to.
 * @late_ip: The interrupt's IP; 0 if it is not known.
 * @branches: The last taken branches of any kind, the last one first.
 * @nr_branches: How many there are.
 */
struct skid_sample {
	struct skid_model *model;
	u64 ip;
	bool retired;
	u64 late_ip;
	const struct branch_entry *branches;
	u64 nr_branches;
};

/**
 * enum skid_start - What the registers of a precise sample turned out to describe.
 * @SKID_AT_EVENT: The call that the precise IP ran in.
 * @SKID_AT_INTERRUPT: The interrupt's IP.
 * @SKID_AFTER_BRANCH: Some IP that the last branch leads to.
 * @SKID_AT_CALLER: Some function that is not known, but whose caller is.
 * @SKID_NOWHERE: Nothing that makes sense.
 */
enum skid_start {
	SKID_AT_EVENT,
	SKID_AT_INTERRUPT,
	SKID_AFTER_BRANCH,
	SKID_AT_CALLER,
	SKID_NOWHERE,
};

/**
 * skid_sample__find_start - Find a state from which a precise sample's dump unwinds.
 * @sample: The sample.
 * @code: The code.
 * @history: What earlier samples have shown, to which this one adds.
 * @state: The sample's registers and dump, which become that state.
 * @fit: For SKID_AT_CALLER, how that stack, with the unknown function, fits the IP.
 *
 * PEBS replaces the IP among the registers. The others are from just after the
 * event, or from the interrupt, depending on the CPU and the kernel. A recording
 * does not say which, so each reading is tried against the code.
 *
 * Return: What @state is.
 */
enum skid_start skid_sample__find_start(const struct skid_sample *sample, const struct code *code,
					struct skid_history *history, struct cfi_state *state,
					struct skid_fit *fit);

#endif /* __PERF_SKID_START_H */

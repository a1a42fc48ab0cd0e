/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SKID_HISTORY_H
#define __PERF_SKID_HISTORY_H

#include <stdbool.h>
#include <linux/types.h>

#include "u64-map.h"

struct code;
struct evsel;
struct machine;

/**
 * DOC: What skid repair learns
 *
 * A sample is repaired with the help of the precise samples before it. All that
 * they teach is kept here, for each machine. Unlike a cache, it changes answers,
 * so nothing is dropped by chance: two passes over a recording agree.
 */

/* Of links and of calls, at most this many each are kept. The next one starts afresh. */
#define SKID_HISTORY_MAX	65536

/**
 * struct skid_model - What an event's samples have shown of when its registers are read.
 * @at_event: The number that had them from just after the event.
 * @later: The number that did not.
 */
struct skid_model {
	unsigned int at_event, later;
};

/* x86-64 numbers its general registers below this. */
#define SKID_NR_REGS		16

/**
 * struct call_regs - What the samples of one call have shown of its registers.
 * @nr: The number of samples.
 * @unchanged: For each register, in how many it still had the outer caller's value.
 */
struct call_regs {
	u8 nr, unchanged[SKID_NR_REGS];
};

/**
 * enum skid_outcome - What became of a precise sample.
 * @SKID_UNCHANGED: The callers at the interrupt were those at the event.
 * @SKID_TRIMMED: Calls that were made after the event were taken off.
 * @SKID_PUT_BACK: Callers that had returned were put back.
 * @SKID_UNREPAIRED: The callers at the event could not be told.
 * @SKID_OUTCOME_MAX: The number of outcomes.
 */
enum skid_outcome {
	SKID_UNCHANGED,
	SKID_TRIMMED,
	SKID_PUT_BACK,
	SKID_UNREPAIRED,
	SKID_OUTCOME_MAX,
};

/**
 * struct skid_history - What skid repair has learnt on one machine.
 * @models: A struct skid_model for each event. A hybrid CPU has one for each kind of core.
 * @links: For a return address and its callee, the number of samples that had them.
 * @calls: A struct call_regs for each return address.
 * @outcomes: The number of samples with each enum skid_outcome, which -v shows.
 */
struct skid_history {
	struct u64_map models, links, calls;
	u64 outcomes[SKID_OUTCOME_MAX];
};

/* The history of @machine, which is made on first use. NULL if there is no memory. */
struct skid_history *machine__skid_history(struct machine *machine);
void machine__exit_skid_history(struct machine *machine);

/* Returns NULL if there is no memory. */
struct skid_model *skid_history__model(struct skid_history *history, const struct evsel *evsel);

/* Note that a sample had a frame of the function at @func, with the return address @ra. */
void skid_history__see_link(struct skid_history *history, const struct code *code, u64 ra,
			    u64 func);
/* How many samples did. */
unsigned int skid_history__times_seen(const struct skid_history *history, const struct code *code,
				      u64 ra, u64 func);

/* The registers of the call before @ra; NULL if it has not been seen. */
struct call_regs *skid_history__find_call(const struct skid_history *history,
					  const struct code *code, u64 ra);
/* The same, but NULL only if there is no memory. */
struct call_regs *skid_history__findnew_call(struct skid_history *history, const struct code *code,
					     u64 ra);

#endif /* __PERF_SKID_HISTORY_H */

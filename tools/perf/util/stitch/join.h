/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_H
#define __PERF_STITCH_JOIN_H

#include "unwind-stack.h"

/**
 * DOC: Joining
 *
 * The last frame of a cut stack also appears, with its caller, in samples that
 * were taken while the stack was shallower:
 *
 *	sighting:	main parse block stmt
 *	cut:		           block stmt expr term atom
 *	joined:		main parse block stmt expr term atom
 *
 * A frame is known again by its thread, its function and its CFA, together a
 * "site". (Mytkowicz et al., OOPSLA 2009, infer call paths from the same key.)
 * A stack is completed one caller at a time, for as long as there is evidence
 * that this sample had that caller. join-evidence.c says what counts.
 *
 * The joiner sees only addresses, so it needs no symbols.
 */

/* A joiner that holds more than this many bytes asks to be trimmed. */
#define CALLCHAIN_JOIN_MAX_BYTES	(64UL << 20)

struct callchain_join;
struct join_site;

/**
 * struct join_point - Where and when a stack was cut. Trimming voids it.
 * @site: Its outermost frame with a known CFA; NULL if there is nothing to join.
 * @ip: The address in that frame; 0 if the frame is the sampled one.
 * @state: The hash of that frame's registers; 0 if they are not known.
 * @moment: The sample's place in the timeline of its thread.
 * @beyond: How many frames the stack has past that frame, from frame pointers.
 */
struct join_point {
	struct join_site *site;
	u64 ip;
	u32 state, moment, beyond;
};

/**
 * struct join_caller - The frame that makes a call.
 * @func: The start of its function; 0 if that is not known.
 * @size: Its size at the call, from CFA to CFA; 0 if that is not known.
 */
struct join_caller {
	u64 func;
	u32 size;
};

/**
 * struct join_graph - What a program's code says about calls that no sample shows.
 * @is_direct: Does the call before the return address @ra name its target?
 * @calls_pointer: Does the function at @func make any call that does not?
 * @same_file: Is the code at the addresses @a and @b of one file?
 * @other_calls: Puts up to @max return addresses in @ras, of calls that lead to
 *	@func as the one before @ra does. It may list @ra, and miss others.
 *	@ra may be 0. Returns their number, which is more than @max if there are too many.
 * @describe: Fills in @caller for the call before @ra. Returns false if that is
 *	no call that can lead to @func.
 */
struct join_graph {
	bool (*is_direct)(const struct join_graph *graph, u64 ra);
	bool (*calls_pointer)(const struct join_graph *graph, u64 func);
	bool (*same_file)(const struct join_graph *graph, u64 a, u64 b);
	unsigned int (*other_calls)(const struct join_graph *graph, u64 func, u64 ra, u64 *ras,
				    unsigned int max);
	bool (*describe)(const struct join_graph *graph, u64 func, u64 ra,
			 struct join_caller *caller);
};

struct callchain_join *callchain_join__new(void);
/* Under -v, this shows the joiner's counters. */
void callchain_join__delete(struct callchain_join *join);

/**
 * callchain_join__learn - Remember who called each frame of a stack.
 * @join: The joiner. The stacks of a thread must come to it in the order of time.
 * @thread: A number for the thread, which is never used again after exit or exec.
 * @stack: The stack as it was unwound, never one that has been joined.
 * @point: Where @stack was cut.
 *
 * Return: 0 or -ENOMEM.
 */
int callchain_join__learn(struct callchain_join *join, u64 thread,
			  const struct unwind_stack *stack, struct join_point *point);

/**
 * callchain_join__complete - Add the callers that other samples prove.
 * @join: The joiner. The more it has learnt since the sample, the better.
 * @point: Where @stack was cut.
 * @graph: The code of the sample's process.
 * @stack: The stack. Only the addresses of its frames matter.
 *
 * Stops, with "dump-end", at a frame whose caller is unknown or in doubt. For a
 * doubt, @stack->cut says which kind.
 */
void callchain_join__complete(struct callchain_join *join, const struct join_point *point,
			      const struct join_graph *graph, struct unwind_stack *stack);

/*
 * Whoever has many stacks to complete first passes one in this many to
 * callchain_join__rehearse(), which takes the same arguments and changes no
 * stack. A caller that too many would take on trust is then refused to all of
 * them, and not only to those that come once the limit is reached.
 */
#define CALLCHAIN_JOIN_REHEARSE_ONE_IN	4

void callchain_join__rehearse(struct callchain_join *join, const struct join_point *point,
			      const struct join_graph *graph, const struct unwind_stack *stack);

size_t callchain_join__bytes(const struct callchain_join *join);

/*
 * Get down to half of CALLCHAIN_JOIN_MAX_BYTES. Each site's sightings are summed
 * up, and then the sites that were seen longest ago go. That a site has had
 * several callers is never forgotten.
 */
void callchain_join__trim(struct callchain_join *join);

#endif /* __PERF_STITCH_JOIN_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CAUSE_H
#define __PERF_STITCH_CAUSE_H

#include <stdbool.h>
#include <linux/types.h>

struct callchain_cursor;
struct callchain_cursor_node;
struct perf_sample;

/**
 * enum stack_cause - Why a stack is cut, told apart as finely as the cures differ.
 * @STACK_CAUSE_NO_CALLCHAIN: The sample has only an IP.
 * @STACK_CAUSE_NO_USER_STACK: The kernel was making or unmaking the process's memory.
 * @STACK_CAUSE_UNMAPPED: The IP lies in no mapping that the recording has.
 * @STACK_CAUSE_NO_FRAME_POINTER: A chain of frame pointers ends short of a root.
 * @STACK_CAUSE_CHAIN_LIMIT: It is as long as the kernel lets it be.
 * @STACK_CAUSE_BRANCH_LIMIT: The CPU's stack of calls ends short of a root.
 * @STACK_CAUSE_SHORT_DUMP: The dump ended, and the file does not say why.
 * @STACK_CAUSE_FULL_DUMP: The dump is as long as was asked for.
 * @STACK_CAUSE_LARGEST_DUMP: It is as long as any can be.
 * @STACK_CAUSE_TOO_DEEP: Likewise, and has more frames than the kernel's chain would.
 * @STACK_CAUSE_UNTOUCHED_PAGE: It ends inside a large frame.
 * @STACK_CAUSE_ABSENT_PAGE: It ends at some other page that was not in memory.
 * @STACK_CAUSE_MISSING_FILE: The code's file is not to be found.
 * @STACK_CAUSE_GENERATED_CODE: The code was made at run time, and cannot be unwound.
 * @STACK_CAUSE_NO_TABLES: The code is in a file, and cannot be unwound.
 * @STACK_CAUSE_BAD_FRAME: It can, but the result makes no sense.
 * @STACK_CAUSE_SKID: The stack was read too long after a precise event.
 * @STACK_CAUSE_OTHER_STACK: The callers are not on the stack that was dumped.
 * @STACK_CAUSE_READER_LIMIT: There are more frames than --max-stack.
 * @STACK_CAUSE_STITCH_LIMIT: There are more than a stitched stack holds.
 * @STACK_CAUSE_UNREAD_WAIT: The thread waited, and /proc did not show all of its stack.
 * @STACK_CAUSE_UNSAMPLED: The thread ran, but no sample stands for that time.
 * @STACK_CAUSE_MAX: The number of causes.
 *
 * No file holds these values: they follow from a stack's stop and its frames.
 */
enum stack_cause {
	STACK_CAUSE_NO_CALLCHAIN,
	STACK_CAUSE_NO_USER_STACK,
	STACK_CAUSE_UNMAPPED,
	STACK_CAUSE_NO_FRAME_POINTER,
	STACK_CAUSE_CHAIN_LIMIT,
	STACK_CAUSE_BRANCH_LIMIT,
	STACK_CAUSE_SHORT_DUMP,
	STACK_CAUSE_FULL_DUMP,
	STACK_CAUSE_LARGEST_DUMP,
	STACK_CAUSE_TOO_DEEP,
	STACK_CAUSE_UNTOUCHED_PAGE,
	STACK_CAUSE_ABSENT_PAGE,
	STACK_CAUSE_MISSING_FILE,
	STACK_CAUSE_GENERATED_CODE,
	STACK_CAUSE_NO_TABLES,
	STACK_CAUSE_BAD_FRAME,
	STACK_CAUSE_SKID,
	STACK_CAUSE_OTHER_STACK,
	STACK_CAUSE_READER_LIMIT,
	STACK_CAUSE_STITCH_LIMIT,
	STACK_CAUSE_UNREAD_WAIT,
	STACK_CAUSE_UNSAMPLED,
	STACK_CAUSE_MAX,
};

/* As in "full-dump". */
const char *stack_cause__name(enum stack_cause cause);
/* What such stacks do, to follow "stacks": "end where the stack dump does". */
const char *stack_cause__symptom(enum stack_cause cause);

/* Is the code in which such a stack ends to blame, and not only where the time went? */
bool stack_cause__has_place(enum stack_cause cause);

/* As unwind_frame__lookup_ip(), for a frame of a cursor. */
u64 callchain_cursor_node__lookup_ip(const struct callchain_cursor_node *node);

/* Do the sample's user space frames come from a dump, now or when it was stitched? */
bool perf_sample__is_unwound(const struct perf_sample *sample);

/* Were the callers in this stack built with frame pointers, as far as their tables tell? */
bool callchain_cursor__keeps_frame_pointers(const struct callchain_cursor *cursor);

/**
 * callchain_cursor__cause - Find out why a stack is cut, and where.
 * @cursor: The stack, whose stop is not "root".
 * @sample: Its sample.
 * @culprit: Set to the frame whose code is to blame, which lies in a map, or to
 *	NULL. It need not be the outermost: frame pointers and joining may have
 *	led on from there for a while.
 *
 * Return: The cause.
 */
enum stack_cause callchain_cursor__cause(const struct callchain_cursor *cursor,
					 const struct perf_sample *sample,
					 const struct callchain_cursor_node **culprit);

#endif /* __PERF_STITCH_CAUSE_H */

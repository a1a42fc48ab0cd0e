/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_STACK_H
#define __PERF_UNWIND_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>
#include <linux/types.h>

/**
 * enum callchain_origin - Where a frame came from.
 * @CALLCHAIN_ORIGIN_IP: The sample's IP, or the user IP of a sample in the kernel.
 * @CALLCHAIN_ORIGIN_CFI: Unwind tables.
 * @CALLCHAIN_ORIGIN_JOINED: Another sample of the same thread.
 * @CALLCHAIN_ORIGIN_FP: A frame pointer, or the kernel's own unwinder.
 * @CALLCHAIN_ORIGIN_PRECISE: A PEBS or IBS IP, whose callers were captured later.
 * @CALLCHAIN_ORIGIN_REPAIRED: Skid repair.
 * @CALLCHAIN_ORIGIN_LBR: A branch record.
 * @CALLCHAIN_ORIGIN_CODE: The instructions of a callee that has no usable unwind table.
 * @CALLCHAIN_ORIGIN_MAX: The number of origins.
 *
 * Files hold these values: append only.
 */
enum callchain_origin {
	CALLCHAIN_ORIGIN_IP,
	CALLCHAIN_ORIGIN_CFI,
	CALLCHAIN_ORIGIN_JOINED,
	CALLCHAIN_ORIGIN_FP,
	CALLCHAIN_ORIGIN_PRECISE,
	CALLCHAIN_ORIGIN_REPAIRED,
	CALLCHAIN_ORIGIN_LBR,
	CALLCHAIN_ORIGIN_CODE,
	CALLCHAIN_ORIGIN_MAX,
};

/**
 * enum callchain_stop - Why a stack ends where it does.
 * @CALLCHAIN_STOP_ROOT: It is whole.
 * @CALLCHAIN_STOP_DUMP_END: The caller lies beyond the stack dump.
 * @CALLCHAIN_STOP_NO_UNWIND_INFO: The code has neither tables nor a frame pointer.
 * @CALLCHAIN_STOP_NO_BINARY: The recorded file is not to be found.
 * @CALLCHAIN_STOP_MAX_STACK: A limit on the number of frames was reached.
 * @CALLCHAIN_STOP_BAD_FRAME: The next frame makes no sense.
 * @CALLCHAIN_STOP_OTHER_STACK: The callers are on another stack.
 * @CALLCHAIN_STOP_MAX: The number of reasons.
 *
 * Files hold these values: append only.
 */
enum callchain_stop {
	CALLCHAIN_STOP_ROOT,
	CALLCHAIN_STOP_DUMP_END,
	CALLCHAIN_STOP_NO_UNWIND_INFO,
	CALLCHAIN_STOP_NO_BINARY,
	CALLCHAIN_STOP_MAX_STACK,
	CALLCHAIN_STOP_BAD_FRAME,
	CALLCHAIN_STOP_OTHER_STACK,
	CALLCHAIN_STOP_MAX,
};

/**
 * enum callchain_cut - What more is known of a stack that is not whole.
 * @CALLCHAIN_CUT_UNKNOWN: Nothing.
 * @CALLCHAIN_CUT_FULL: The dump is as long as was asked for.
 * @CALLCHAIN_CUT_LARGEST: The dump is as long as a sample can hold.
 * @CALLCHAIN_CUT_UNTOUCHED: The kernel stopped copying inside a large frame, at
 *	a page that the program had never touched.
 * @CALLCHAIN_CUT_ABSENT: It stopped at some other page that was not in memory.
 * @CALLCHAIN_CUT_CONTESTED: Other samples show more than one caller for the last
 *	frame, and nothing tells which this one had.
 * @CALLCHAIN_CUT_UNPROVEN: Other samples show one caller for the last frame, but
 *	nothing shows that this one had it too.
 * @CALLCHAIN_CUT_NO_DUMP: The sample had none, and its frames are the kernel's chain.
 *
 * These are flags. At "dump-end", unwinding sets one of the first four, and joining
 * may add one of the next two. The last stands alone, and goes with other stops.
 */
enum callchain_cut {
	CALLCHAIN_CUT_UNKNOWN	= 0,
	CALLCHAIN_CUT_FULL	= 1 << 0,
	CALLCHAIN_CUT_LARGEST	= 1 << 1,
	CALLCHAIN_CUT_UNTOUCHED	= 1 << 2,
	CALLCHAIN_CUT_ABSENT	= 1 << 3,
	CALLCHAIN_CUT_CONTESTED	= 1 << 4,
	CALLCHAIN_CUT_UNPROVEN	= 1 << 5,
	CALLCHAIN_CUT_NO_DUMP	= 1 << 6,
};

/**
 * struct unwind_frame - One frame of a sample's stack.
 * @ip: The address at which the frame goes on: for a caller, its return address.
 * @cfa: The stack pointer before the call that made this frame; 0 if unknown.
 * @func: The start of the code that shares this frame's unwind table entry; 0
 *	if unknown.
 * @state: A hash of the callee-saved registers as this frame's caller left
 *	them; 0 if unknown.
 * @origin: An enum callchain_origin.
 * @cpumode: The address space of @ip, as a PERF_RECORD_MISC_* value.
 * @is_activation: @ip is no return address, but the sampled IP, an address that
 *	a signal interrupted, a signal trampoline or the end of a branch.
 * @as_recorded: The frame is shown at @ip and not at its lookup address, as
 *	those of the kernel's callchain are.
 */
struct unwind_frame {
	u64 ip, cfa, func;
	u32 state;
	u8 origin, cpumode;
	bool is_activation, as_recorded;
};

/*
 * The call itself is what has a symbol, a line, inlines and an unwind rule: its
 * return address may belong to the next statement, or the next function.
 */
static inline u64 unwind_frame__lookup_ip(const struct unwind_frame *frame)
{
	return frame->is_activation ? frame->ip : frame->ip - 1;
}

/* A frame that is no more than an address to look up, as the end of a branch is. */
#define UNWIND_FRAME_AT(addr, from) \
	(&(const struct unwind_frame){ .ip = addr, .origin = from, .is_activation = true })

/**
 * struct unwind_stack - A sample's frames, leaf first, and why they end.
 * @frames: The frames. Pushing one may move them.
 * @nr: How many there are.
 * @user: The index of the first one in user space; @nr if there is none.
 * @max: The limit on @nr.
 * @alloc: The capacity of @frames.
 * @stop: Why there are no more.
 * @cut: More about that.
 * @room: Storage that spares most stacks an allocation.
 */
struct unwind_stack {
	struct unwind_frame *frames;
	unsigned int nr, user, max, alloc;
	enum callchain_stop stop;
	enum callchain_cut cut;
	struct unwind_frame room[256];
};

void unwind_stack__init(struct unwind_stack *stack, unsigned int max);
void unwind_stack__exit(struct unwind_stack *stack);

/* Make room for @nr more frames, whatever the limit. Returns false if there is no memory. */
bool unwind_stack__reserve(struct unwind_stack *stack, unsigned int nr);

/**
 * unwind_stack__push - Add a user space frame as the caller of the last one.
 * @stack: The stack.
 * @ip: The frame's address.
 * @origin: Where it came from.
 * @is_activation: See struct unwind_frame.
 *
 * Return: The frame, or NULL once the stack has stopped for want of room.
 */
struct unwind_frame *unwind_stack__push(struct unwind_stack *stack, u64 ip,
					enum callchain_origin origin, bool is_activation);

/* Push the user space frames of @from, as far as there is room, and take its stop. */
void unwind_stack__append_user(struct unwind_stack *stack, const struct unwind_stack *from);

/* Lower the limit to @max frames, dropping the outermost. */
void unwind_stack__limit(struct unwind_stack *stack, unsigned int max);

static inline struct unwind_frame *unwind_stack__last(const struct unwind_stack *stack)
{
	return &stack->frames[stack->nr - 1];
}

#endif /* __PERF_UNWIND_STACK_H */

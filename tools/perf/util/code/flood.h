/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_FLOOD_H
#define __PERF_CODE_FLOOD_H

#include "code/frame.h"

struct code_callees;
struct code_xrefs;

/**
 * struct code_byte - What is known of one byte of code.
 * @frame: One more than the index of its instruction's frame; 0 if it has none.
 * @is_target: A jump from nearby leads here.
 * @is_new: The flood that is under way has set @frame.
 */
struct code_byte {
	u16 frame;
	bool is_target, is_new;
};

/**
 * struct code_chart - A range of code whose frames are being found.
 * @callees: The code.
 * @xrefs: Its calls and jumps; NULL if they are not worth searching for.
 * @low: The start of the range.
 * @high: Its end.
 * @budget: How many more instructions may be read.
 * @bytes: An entry for each byte of the range.
 * @frames: The different frames that it has.
 * @nr_frames: How many there are.
 */
struct code_chart {
	struct code_callees *callees;
	struct code_xrefs *xrefs;
	u64 low, high;
	long budget;
	struct code_byte *bytes;
	struct code_frame *frames;
	unsigned int nr_frames;
};

static inline bool code_chart__has(const struct code_chart *chart, u64 addr)
{
	return addr >= chart->low && addr < chart->high;
}

static inline struct code_byte *code_chart__byte(const struct code_chart *chart, u64 addr)
{
	return &chart->bytes[addr - chart->low];
}

/* The frame at @addr, or NULL. A flood moves it. */
static inline const struct code_frame *code_chart__frame(const struct code_chart *chart, u64 addr)
{
	unsigned int frame = code_chart__has(chart, addr) ?
			     code_chart__byte(chart, addr)->frame : 0;

	return frame ? &chart->frames[frame - 1] : NULL;
}

enum flood_kind {
	/* It begins in the midst of a function. */
	FLOOD_PART,
	FLOOD_START,
	/* It begins at what may be a function's start, which a return must bear out. */
	FLOOD_TRIAL,
};

/**
 * code_chart__flood - Carry a frame to all the code that follows from it.
 * @chart: The chart. Code that has a frame keeps it.
 * @addr: An instruction of the range.
 * @frame: The frame there.
 * @kind: What @addr is.
 *
 * An instruction gets the frame that all paths to it agree on.
 *
 * Return: false, with no frame given, if @frame does not fit a return or the
 * frames that are known.
 */
bool code_chart__flood(struct code_chart *chart, u64 addr, const struct code_frame *frame,
		       enum flood_kind kind);

#endif /* __PERF_CODE_FLOOD_H */

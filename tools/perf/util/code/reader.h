/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_READER_H
#define __PERF_CODE_READER_H

#include "code/callee.h"
#include "code/frame.h"
#include "code/xrefs.h"

/**
 * DOC: Frames from the code itself
 *
 * The reader stands in for an unwind table. It cuts the code into spans, from
 * one known start of a function to the next, and surveys a span when it is first
 * asked about an address in it. The work for a span is bounded by its size, and
 * no answer depends on what was asked before.
 *
 * It takes calls to preserve what the ABI says, and to be made on an aligned stack.
 */

/**
 * struct code_reader - Finds and keeps the frames of a piece of machine code.
 * @text: The code.
 * @narrow: If set, moves *@low and *@high towards @addr, to the nearest places
 *	that no function reaches across, such as the ends of a section.
 * @arg: Passed to @narrow.
 * @no_search: If set, the whole text is never searched for calls and jumps.
 * @callees: What is known of its calls.
 * @xrefs: And of who calls what.
 * @spans: The spans that have been surveyed.
 */
struct code_reader {
	const struct code_text *text;
	void (*narrow)(void *arg, u64 addr, u64 *low, u64 *high);
	void *arg;
	bool no_search;
	struct code_callees callees;
	struct code_xrefs xrefs;
	struct u64_map spans;
};

/* @text must outlive the reader. */
void code_reader__init(struct code_reader *reader, const struct code_text *text);
void code_reader__exit(struct code_reader *reader);

/**
 * code_reader__frame - Find the frame at an instruction.
 * @reader: The reader, which owns the result.
 * @addr: Any byte of the instruction.
 * @func: Set to the start of the function, or to 0 if that is not known.
 * @end: With a @func, set to where the next function that is known starts.
 *
 * Return: The frame, or NULL if the code does not show it.
 */
const struct code_frame *code_reader__frame(struct code_reader *reader, u64 addr, u64 *func,
					    u64 *end);

#endif /* __PERF_CODE_READER_H */

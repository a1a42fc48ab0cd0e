/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_SURVEY_H
#define __PERF_CODE_SURVEY_H

#include "code/flood.h"

/**
 * struct code_survey - A request to find the frames of a range of code.
 * @chart: The range, which has no frames yet.
 * @is_named: A symbol says that a function starts at the range's start.
 * @is_called: A call says so.
 * @frame_outside: If set, finds the frame at an address outside the range.
 * @arg: Passed to @frame_outside.
 */
struct code_survey {
	struct code_chart chart;
	bool is_named, is_called;
	const struct code_frame *(*frame_outside)(void *arg, u64 addr, long *budget);
	void *arg;
};

/* Give a frame to each instruction of the chart for which there is evidence. */
void code_survey__run(struct code_survey *survey);

#endif /* __PERF_CODE_SURVEY_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INLINE_ROWS_H
#define __PERF_INLINE_ROWS_H

#include <stdbool.h>

struct addr_location;
struct perf_sample;

/*
 * Set by --merge-inlines and report.merge-inlines: within a dso, each name has
 * one row, whatever it is inlined into.
 */
extern bool merge_inlines;

/* Give the sample at @al to the innermost function that is inlined there, if any. */
void addr_location__enter_inlines(struct addr_location *al);

/* Count the sample for the annotation of the function whose code it is in. */
int addr_location__annotate_host(struct addr_location *al, struct perf_sample *sample);

#endif /* __PERF_INLINE_ROWS_H */

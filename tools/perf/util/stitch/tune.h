/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_TUNE_H
#define __PERF_STITCH_TUNE_H

struct record_opts;

/*
 * Choose the size of the ring buffers and of the stack dumps for perf stitch
 * record, where the user has not. Returns 0 or a negative errno.
 */
int record_opts__tune_for_stitch(struct record_opts *opts);

#endif /* __PERF_STITCH_TUNE_H */

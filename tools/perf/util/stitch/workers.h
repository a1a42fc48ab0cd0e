/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_WORKERS_H
#define __PERF_STITCH_WORKERS_H

/*
 * -p records the processes that it names, and those that they start from then on.
 * A server's work is mostly done by children that it started long before.
 */

#include <stdbool.h>

struct workers;

/* Note the descendants that @pids, the argument of -p, have now. Returns NULL if none. */
struct workers *workers__new(const char *pids);
void workers__delete(struct workers *workers);

/* Tell the user of them if they have worked since, or else if @nothing_recorded. */
void workers__warn(const struct workers *workers, bool nothing_recorded);

#endif /* __PERF_STITCH_WORKERS_H */

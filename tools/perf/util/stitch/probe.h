/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_PROBE_H
#define __PERF_STITCH_PROBE_H

#include <stdbool.h>

struct perf_session;

/*
 * Has this file been stitched; with @from_dumps, out of samples with stack dumps? Its
 * header does not say, so this looks at the first samples. A pipe gives false.
 */
bool perf_session__is_stitched(struct perf_session *session, bool from_dumps);

#endif /* __PERF_STITCH_PROBE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_PROBE_H
#define __PERF_STITCH_PROBE_H

#include <stdbool.h>

struct perf_session;

/*
 * Did this file's samples have stack dumps before it was stitched? Its header
 * does not say, so this looks at the first samples. A pipe always gives false.
 */
bool perf_session__is_stitched(struct perf_session *session);

#endif /* __PERF_STITCH_PROBE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DECOMP_H
#define __PERF_DECOMP_H

#include <stddef.h>

/*
 * Queued events point into the buffers that compressed records are expanded
 * in. The oldest buffer is reused once its events are delivered, which bounds
 * the memory and saves faulting new pages in.
 */

struct decomp;
struct perf_session;
union perf_event;

/* An empty buffer of at least @mmap_len bytes, header included, that is in no list; or NULL. */
struct decomp *perf_session__get_decomp(struct perf_session *session, size_t mmap_len);

/* Keep @decomp until @event, which is in it and has just been processed, is delivered. */
void decomp__hold(struct decomp *decomp, const struct perf_session *session,
		  const union perf_event *event);

#endif /* __PERF_DECOMP_H */

// SPDX-License-Identifier: GPL-2.0
/* Reuse the buffers that compressed records are expanded in. */
#include "decomp.h"

#include <sys/mman.h>
#include <linux/kernel.h>

#include "event.h"
#include "ordered-events.h"
#include "session.h"

struct decomp *perf_session__get_decomp(struct perf_session *session, size_t mmap_len)
{
	struct decomp_data *list = session->active_decomp;
	struct ordered_events *oe = &session->ordered_events;
	struct decomp *decomp;

	while ((decomp = list->decomp) != list->decomp_last &&
	       (!oe->nr_events || decomp->max_timestamp < ordered_events__first_time(oe))) {
		list->decomp = decomp->next;
		if (decomp->mmap_len >= mmap_len) {
			*decomp = (struct decomp){ .mmap_len = decomp->mmap_len };
			return decomp;
		}
		munmap(decomp, decomp->mmap_len);
	}

	decomp = mmap(NULL, mmap_len, PROT_READ | PROT_WRITE,
		      MAP_ANONYMOUS | MAP_PRIVATE | MAP_NORESERVE, -1, 0);
	if (decomp == MAP_FAILED)
		return NULL;
	decomp->mmap_len = mmap_len;
	return decomp;
}

void decomp__hold(struct decomp *decomp, const struct perf_session *session,
		  const union perf_event *event)
{
	/* This is @event if that was queued. If not, the buffer is only kept for longer. */
	const struct ordered_event *last = session->ordered_events.last;

	if (last && event->header.type < PERF_RECORD_USER_TYPE_START)
		decomp->max_timestamp = max(decomp->max_timestamp, last->timestamp);
}

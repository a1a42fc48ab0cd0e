// SPDX-License-Identifier: GPL-2.0
/* Know a stitched file before its samples are processed. */
#include "stitch/probe.h"

#include "callchain-origin.h"
#include "data.h"
#include "evlist.h"
#include "sample.h"
#include "session.h"

/* Kernel threads and other events have no stitched callchain, so one sample will not do. */
#define PROBE_MAX_SAMPLES	10000

struct probe {
	unsigned int samples;
	bool need_dumps, stitched;
};

static bool probe__accepts(const struct probe *probe, const struct ip_callchain *chain)
{
	return ip_callchain__is_stitched(chain) &&
	       (!probe->need_dumps || ip_callchain__cut(chain) != CALLCHAIN_CUT_NO_DUMP);
}

static int probe_event(struct perf_session *session, union perf_event *event,
		       u64 offset __maybe_unused, void *arg)
{
	struct probe *probe = arg;
	struct perf_sample sample;

	if (event->header.type != PERF_RECORD_SAMPLE)
		return 0;

	perf_sample__init(&sample, /*all=*/true);
	if (!evlist__parse_sample(session->evlist, event, &sample))
		probe->stitched = probe__accepts(probe, sample.callchain);
	perf_sample__exit(&sample);

	probe->samples++;
	/* Any other value than 0 ends the walk. */
	return probe->stitched || probe->samples == PROBE_MAX_SAMPLES;
}

bool perf_session__is_stitched(struct perf_session *session, bool from_dumps)
{
	struct probe probe = { .need_dumps = from_dumps };

	if (!perf_data__is_pipe(session->data) && session->header.data_size &&
	    (evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_CALLCHAIN))
		perf_session__peek_events(session, session->header.data_offset,
					  session->header.data_size, probe_event, &probe);
	return probe.stitched;
}

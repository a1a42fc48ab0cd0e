// SPDX-License-Identifier: GPL-2.0
#include "data-rewrite/describe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "data.h"
#include "data-rewrite/writer.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "session.h"
#include "strbuf.h"

static struct perf_event_attr edited_attr(const struct data_describer *desc, struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->core.attr;

	desc->edit_attr(desc, &attr);
	return attr;
}

static int add_event_desc(struct strbuf *buf, struct evsel *evsel,
			  const struct perf_event_attr *attr)
{
	static const char padding[NAME_ALIGN];
	const char *name = evsel__name(evsel);
	size_t len = strlen(name);
	u32 nr_ids = evsel->core.ids, name_size = PERF_ALIGN(len + 1, NAME_ALIGN);

	if (strbuf_add(buf, attr, attr->size) ||
	    strbuf_add(buf, &nr_ids, sizeof(nr_ids)) ||
	    strbuf_add(buf, &name_size, sizeof(name_size)) ||
	    strbuf_add(buf, name, len) ||
	    strbuf_add(buf, padding, name_size - len))
		return -ENOMEM;

	return nr_ids ? strbuf_add(buf, evsel->core.id, nr_ids * sizeof(u64)) : 0;
}

/* This feature repeats the attributes, and some readers believe it over the header. */
static int write_event_desc(const struct data_describer *desc)
{
	struct evlist *evlist = desc->session->evlist;
	struct {
		u32 nr_events, attr_size;
	} head = { .nr_events = evlist__nr_entries(evlist) };
	struct strbuf buf = STRBUF_INIT;
	struct perf_event_attr attr;
	struct evsel *evsel;
	int err;

	evlist__for_each_entry(evlist, evsel) {
		attr = edited_attr(desc, evsel);
		head.attr_size = max(head.attr_size, perf_event_attr__used_size(&attr));
	}
	err = strbuf_add(&buf, &head, sizeof(head));

	evlist__for_each_entry(evlist, evsel) {
		attr = edited_attr(desc, evsel);
		attr.size = head.attr_size;
		if (!err)
			err = add_event_desc(&buf, evsel, &attr);
	}

	if (!err)
		err = data_writer__feature(desc->writer, HEADER_EVENT_DESC, buf.buf, buf.len);
	strbuf_release(&buf);
	return err;
}

static int copy_attr(const struct data_describer *desc, struct evsel *evsel)
{
	struct perf_event_attr attr = edited_attr(desc, evsel);

	return data_writer__attr(desc->writer, &attr, evsel->core.id, evsel->core.ids);
}

static bool has_branch_stacks(const struct data_describer *desc)
{
	struct evsel *evsel;

	evlist__for_each_entry(desc->session->evlist, evsel) {
		if (edited_attr(desc, evsel).sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	}
	return false;
}

static int copy_feature(const struct data_describer *desc, int feat, const void *data, size_t size)
{
	switch (feat) {
	case HEADER_AUXTRACE:
	case HEADER_COMPRESSED:
	case HEADER_DIR_FORMAT:
		return 0;
	case HEADER_BRANCH_STACK:
		if (!has_branch_stacks(desc))
			return 0;
		return data_writer__feature(desc->writer, feat, data, size);
	case HEADER_EVENT_DESC:
		return write_event_desc(desc);
	default:
		return data_writer__feature(desc->writer, feat, data, size);
	}
}

static int copy_section(struct perf_file_section *section, struct perf_header *ph __maybe_unused,
			int feat, int fd, void *desc)
{
	void *data = malloc(section->size + 1);
	int err = -ENOMEM;

	if (data && pread(fd, data, section->size, section->offset) == (ssize_t)section->size)
		err = copy_feature(desc, feat, data, section->size);
	else if (data)
		err = -EIO;
	free(data);
	return err;
}

int data_describer__header(const struct data_describer *desc)
{
	struct perf_session *session = desc->session;
	struct evsel *evsel;
	int err = 0;

	if (perf_data__is_pipe(session->data))
		return 0;

	evlist__for_each_entry(session->evlist, evsel)
		err = err ?: copy_attr(desc, evsel);

	return err ?: perf_header__process_sections(&session->header, perf_data__fd(session->data),
						    (void *)desc, copy_section);
}

static int copy_tracing_data(const struct data_describer *desc, size_t size)
{
	struct perf_data *input = desc->session->data;
	void *data = size <= INT_MAX ? malloc(size + 1) : NULL;
	int err = -ENOMEM;

	/* In a file, the session has left the offset at the record itself. */
	if (!perf_data__is_pipe(input))
		perf_data__seek(input, sizeof(struct perf_record_header_tracing_data), SEEK_CUR);

	if (data && perf_data__read(input, data, size) == (ssize_t)size) {
		err = copy_feature(desc, HEADER_TRACING_DATA, data, size);
	} else if (data) {
		pr_err("The input ends inside its tracing data.\n");
		err = -EIO;
	}
	free(data);
	return err ?: (int)size;
}

/*
 * A pipe's features end with an empty one, numbered one past the last that its
 * writer knew. From an older perf, that is the number of a feature that we know.
 */
static bool is_end_mark(u64 feat, size_t size)
{
	bool is_always_empty = feat == HEADER_BRANCH_STACK || feat == HEADER_STAT;

	return !size && !is_always_empty;
}

int data_describer__record(const struct data_describer *desc, union perf_event *event)
{
	struct perf_session *session = desc->session;
	const struct perf_tool *tool = session->tool;
	size_t size = event->header.size;

	switch (event->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		return perf_event__process_attr(tool, event, &session->evlist) ?:
		       copy_attr(desc, evlist__last(session->evlist));
	case PERF_RECORD_HEADER_FEATURE:
		if (perf_event__process_feature(tool, session, event))
			return -EINVAL;
		size -= sizeof(event->feat);
		if (event->feat.feat_id >= HEADER_LAST_FEATURE ||
		    is_end_mark(event->feat.feat_id, size))
			return 0;
		return copy_feature(desc, event->feat.feat_id, event->feat.data, size);
	case PERF_RECORD_HEADER_BUILD_ID:
		return perf_event__process_build_id(tool, session, event) ?:
		       copy_feature(desc, HEADER_BUILD_ID, event, size);
	case PERF_RECORD_HEADER_TRACING_DATA:
		return copy_tracing_data(desc, event->tracing_data.size);
	default:
		return -EINVAL;
	}
}

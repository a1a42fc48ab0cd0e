/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DATA_REWRITE_DESCRIBE_H
#define __PERF_DATA_REWRITE_DESCRIBE_H

struct data_writer;
struct perf_event_attr;
struct perf_session;
union perf_event;

/**
 * struct data_describer - Copies what a recording says of itself to an output.
 * @session: The input.
 * @writer: The output, which is one file, uncompressed and without AUX data.
 * @edit_attr: Turns an attribute of the input into that of the output.
 */
struct data_describer {
	struct perf_session *session;
	struct data_writer *writer;
	void (*edit_attr)(const struct data_describer *desc, struct perf_event_attr *attr);
};

/* Copy the attributes and features of a file's header. A pipe's header has none. */
int data_describer__header(const struct data_describer *desc);

/*
 * Process and copy one of the records that a pipe has in their place: HEADER_ATTR,
 * HEADER_FEATURE, HEADER_BUILD_ID or HEADER_TRACING_DATA. Returns a negative errno,
 * or how many bytes that follow the record were read.
 */
int data_describer__record(const struct data_describer *desc, union perf_event *event);

#endif /* __PERF_DATA_REWRITE_DESCRIBE_H */

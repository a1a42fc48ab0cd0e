/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DATA_REWRITE_WRITER_H
#define __PERF_DATA_REWRITE_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

struct build_id;
struct data_writer;
struct perf_event_attr;
union perf_event;

/**
 * DOC: Writing a perf.data that describes another machine
 *
 * header.c writes the features of the machine that it runs on, with attributes
 * of the size that it was built with. This writer takes features as bytes, and
 * keeps attributes as short as their contents allow, for older readers. It has
 * header.c lay out the rest, and hides whether the output has the format of a
 * file or of a pipe.
 *
 * Functions return 0 or a negative errno. The first failure is printed, and
 * every later call returns it too.
 */

/**
 * data_writer__new - Start an output.
 * @path: "-", a FIFO or a device gets the pipe format. Anything else is written
 *	under a temporary name, which data_writer__finish() renames.
 *
 * Return: The writer, or NULL after printing why not.
 */
struct data_writer *data_writer__new(const char *path);

/* Also removes an output that was not finished. */
void data_writer__delete(struct data_writer *writer);

/* A reader refuses an attribute that is longer than its own, even by zeroes. */
u32 perf_event_attr__used_size(const struct perf_event_attr *attr);

int data_writer__attr(struct data_writer *writer, const struct perf_event_attr *attr,
		      const u64 *ids, u32 nr_ids);

/* Set a feature to the bytes of its section. HEADER_BUILD_ID is added to instead. */
int data_writer__feature(struct data_writer *writer, int feat, const void *data, size_t size);

/* Add an entry for a user space file to the table of build IDs. @pid is its machine's. */
int data_writer__build_id(struct data_writer *writer, pid_t pid, const char *name,
			  const struct build_id *bid);

/* Write records, in any pieces. */
int data_writer__write(struct data_writer *writer, const void *data, size_t size);

/* With @keep_old, a file that is replaced gets ".old" added to its name. */
int data_writer__finish(struct data_writer *writer, bool keep_old);

bool data_writer__is_pipe(const struct data_writer *writer);

/* The size of the output so far. */
u64 data_writer__size(const struct data_writer *writer);

#endif /* __PERF_DATA_REWRITE_WRITER_H */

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

/* After finishing a file, start another with its attributes and features, but no build IDs. */
int data_writer__restart(struct data_writer *writer);

/* Have the file finished under the name "path.@suffix". The string is not copied. */
void data_writer__set_suffix(struct data_writer *writer, const char *suffix);

/* The name that the file will get, to be freed; and the one that it has, or NULL. */
char *data_writer__final_path(const struct data_writer *writer);
const char *data_writer__temp_path(const struct data_writer *writer);

/**
 * DOC: Outputs that cannot be made again
 *
 * A checkpoint, between two records, leaves a complete file under the temporary name.
 * It stays so while later records are buffered. Once those are written over its
 * features, and until the next checkpoint, it is like one that perf record has left
 * unfinished.
 */
int data_writer__checkpoint(struct data_writer *writer);

/* Is the file incomplete, or soon to be, unless a checkpoint comes? */
bool data_writer__wants_checkpoint(const struct data_writer *writer);

/* Drop the records that were written since data_writer__size() was @size. */
int data_writer__rewind(struct data_writer *writer, u64 size);

/*
 * Forget a failure, and what did not reach the file because of it. That may leave part of
 * a record at the end. Returns false if there is no file to go on with.
 */
bool data_writer__recover(struct data_writer *writer);

/* After that, drop the last records, as far as it takes to finish the file on a full disk. */
int data_writer__make_room(struct data_writer *writer);

/* Leave the file under its temporary name. */
void data_writer__abandon(struct data_writer *writer);

bool data_writer__is_pipe(const struct data_writer *writer);

/* The size of the output so far. */
u64 data_writer__size(const struct data_writer *writer);

#endif /* __PERF_DATA_REWRITE_WRITER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SALVAGE_H
#define __PERF_SALVAGE_H

#include <linux/types.h>
#include <stdbool.h>

/*
 * A full disk, a killed 'perf record' or an interrupted copy leaves a file that
 * ends early, and a redirected stderr leaves text at its end. Everything before
 * the damage is good, so readers take it and warn.
 */

struct perf_data;
struct perf_event_header;
struct perf_file_header;
struct perf_session;

/**
 * perf_session__salvage_header() - Make the header promise only what the file has.
 * @session: a session whose file header is read, and whose features are not yet.
 * @on_disk: that file header.
 *
 * Ends the data section at the end of the file, if it is unfinished or would
 * pass it, and forgets the features that are not all there. Warns about that,
 * and about bytes that belong to no section.
 */
void perf_session__salvage_header(struct perf_session *session,
				  const struct perf_file_header *on_disk);

/**
 * perf_event_header__is_plausible() - Could any perf have written this header?
 * @header: in the host's byte order.
 */
bool perf_event_header__is_plausible(const struct perf_event_header *header);

/**
 * salvage__is_whole_record() - Does a complete record start here?
 * @bytes: as they are in the file; at least a header's worth, if @left allows.
 * @left: how many bytes the file has from there on.
 * @needs_swap: whether the file has the other byte order.
 */
bool salvage__is_whole_record(const void *bytes, u64 left, bool needs_swap);

/**
 * salvage__warn_tail() - Say that the rest of a file or stream is not read.
 * @path: its name, or NULL for standard input.
 * @offset: where its last complete record ends.
 */
void salvage__warn_tail(const char *path, u64 offset);

/* Read on after a bad record in a pipe. Fails if too much follows for stray bytes. */
int salvage__check_pipe_tail(struct perf_data *data);

/**
 * salvage__watch_input() - Expect that a file may shrink while it is mapped.
 * @input: The file. A pipe is not watched.
 * @output: An unfinished file to remove then, or NULL.
 *
 * Until salvage__unwatch_input(), that ends perf with a message, not with SIGBUS.
 */
void salvage__watch_input(struct perf_data *input, const char *output);

/* Returns 0, or -EIO after a message if the input has shrunk. */
int salvage__unwatch_input(void);

#endif /* __PERF_SALVAGE_H */

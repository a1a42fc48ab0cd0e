/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_READ_TURNS_H
#define __PERF_READ_TURNS_H

#include <stdbool.h>

/*
 * The files of a directory are read in turns. Each CPU's file is in the order
 * of time, but for an event that interrupts another, so none of its remaining
 * events is earlier than the end of the turn before its last. What no file can
 * precede is delivered, and the next turn goes to the one that is furthest behind.
 */

struct perf_session;
struct read_turns;

/* File 0, which is no CPU's, has the first turn. The result is for free(), or NULL. */
struct read_turns *read_turns__new(struct perf_session *session, int nr_files);

/* Has the current file queued enough events for one turn? */
bool read_turns__is_over(const struct read_turns *turns);

/**
 * read_turns__next() - End the current file's turn, and deliver the events that are due.
 * @turns: The turns.
 * @done: The current file has no more events.
 *
 * Return: The index of the file to read next, if any is left; or a negative error.
 */
int read_turns__next(struct read_turns *turns, bool done);

#endif /* __PERF_READ_TURNS_H */

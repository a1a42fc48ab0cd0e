/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_PERF_MAP_H
#define __PERF_JIT_PERF_MAP_H

#include <stdio.h>

#include <linux/rbtree.h>
#include <linux/types.h>

/**
 * struct jit_code - A function that a runtime generated.
 * @start: Its address.
 * @size: Its size in bytes.
 * @name: Its name.
 * @eh_frame: Its unwind table, or NULL.
 * @eh_frame_size: The size of @eh_frame.
 * @since: When it was put there, by CLOCK_MONOTONIC; 0 if that is not known.
 * @until: When another function first took any of its addresses; 0 if none is known to have.
 */
struct jit_code {
	u64 start;
	u64 size;
	const char *name;
	const void *eh_frame;
	size_t eh_frame_size;
	u64 since, until;
};

/**
 * struct perf_map - Which generated function is at which address. Starts zeroed.
 * @ranges: Disjoint ranges, each of which belongs to one function.
 * @entries: The functions.
 * @past: Those that have an &jit_code.until, in the order in which they got it.
 * @nr_past: How many those are.
 * @alloc_past: The capacity of @past.
 * @nr_reused: How many functions took addresses over from another.
 * @nr_bad_lines: How many lines perf_map__read() could not make sense of.
 */
struct perf_map {
	struct rb_root ranges;
	struct perf_map_entry *entries;
	const struct jit_code **past;
	size_t nr_past, alloc_past;
	unsigned int nr_reused;
	unsigned int nr_bad_lines;
};

void perf_map__exit(struct perf_map *map);

/**
 * perf_map__add() - Add a copy of a function.
 * @map: The map.
 * @code: The function. Older ones keep only the addresses that it does not cover.
 *	If it covers any, it loses its unwind table; if it has a time, they join the past.
 *
 * Return: 0 or -ENOMEM.
 */
int perf_map__add(struct perf_map *map, const struct jit_code *code);

/**
 * perf_map__overlay() - Lay the names in one map over those in another.
 * @map: The map to add to.
 * @top: The map that wins. An address that both have does not count as reused.
 *	Its past is added to that of @map.
 *
 * Return: 0 or -ENOMEM.
 */
int perf_map__overlay(struct perf_map *map, const struct perf_map *top);

/* The function at @addr, or NULL. */
const struct jit_code *perf_map__find(const struct perf_map *map, u64 addr);

/* Call @cb for each range, in the order of their addresses, until it returns non-zero. */
int perf_map__for_each(const struct perf_map *map,
		       int (*cb)(u64 start, u64 size, const char *name, void *arg), void *arg);

/**
 * perf_map__read() - Add the lines of a /tmp/perf-PID.map file.
 * @map: The map.
 * @file: Lines of "START SIZE name", with the numbers in hexadecimal.
 *
 * A line ends in LF, CRLF or CR. A last line with no end may be half written, so
 * it is used only if it is well formed and takes no address from another.
 *
 * Return: 0 or -ENOMEM.
 */
int perf_map__read(struct perf_map *map, FILE *file);

/* Write text that perf_map__read() turns into the same names, nr_reused and past. */
void perf_map__write(const struct perf_map *map, FILE *file);

#endif /* __PERF_JIT_PERF_MAP_H */

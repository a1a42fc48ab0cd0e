/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SYMBOL_CACHE_H
#define __PERF_SYMBOL_CACHE_H

/*
 * Call chains repeat the same few addresses, so remember what they resolve to,
 * for all processes that map a dso. Like the unwinders, the lookups are for one
 * thread at a time.
 */

#include <linux/types.h>

struct inline_node;
struct map;
struct symbol;
struct thread;

/* The symbol of @addr at the current sample, through the cache of @thread's machine. */
struct symbol *symbol_cache__find(struct thread *thread, struct map *map, u64 addr);

/**
 * symbol_cache__inlines() - Find the inline frames at an address.
 * @thread: The sampled thread.
 * @map: The map.
 * @addr: The address, from map__map_ip().
 * @sym: The symbol at @addr.
 *
 * Return: The frames, which the dso owns, or NULL.
 */
struct inline_node *symbol_cache__inlines(struct thread *thread, struct map *map, u64 addr,
					  struct symbol *sym);

/* Any thread calls this when it adds symbols to a dso, or takes some away. */
void symbol_cache__flush(void);

#endif /* __PERF_SYMBOL_CACHE_H */

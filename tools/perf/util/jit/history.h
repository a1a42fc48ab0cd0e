/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_HISTORY_H
#define __PERF_JIT_HISTORY_H

#include <linux/types.h>

struct jit_history;
struct perf_map;
struct symbol;

/*
 * Index the functions of @map that later ones have replaced, and make symbols of them.
 * Returns NULL if there are none, or there is no memory.
 */
struct jit_history *jit_history__new(const struct perf_map *map);
void jit_history__delete(struct jit_history *history);

/* The function that was at @addr at @time. NULL if it is the last one to have been there. */
struct symbol *jit_history__find(const struct jit_history *history, u64 addr, u64 time);

#endif /* __PERF_JIT_HISTORY_H */

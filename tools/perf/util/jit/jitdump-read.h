/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_JIT_JITDUMP_READ_H
#define __PERF_JIT_JITDUMP_READ_H

#include <stdio.h>
#include <sys/types.h>

struct perf_map;

/**
 * jitdump__read() - Add the functions in a jit-PID.dump file to a map.
 * @map: Receives their names and unwind tables, in the order of the file.
 * @in: The dump, which the runtime may still be writing.
 * @pos: Where to start, at first 0. Set to where a later call should go on.
 *
 * Reading stops at the first record that is incomplete or malformed.
 *
 * Return: 0, -EINVAL if @in is no jitdump, or -ENOMEM.
 */
int jitdump__read(struct perf_map *map, FILE *in, off_t *pos);

#endif /* __PERF_JIT_JITDUMP_READ_H */

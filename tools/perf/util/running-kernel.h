/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RUNNING_KERNEL_H
#define __PERF_RUNNING_KERNEL_H

#include <stdbool.h>

struct map;

/**
 * map__is_other_kernel() - Would /proc/kallsyms give this kernel wrong names?
 * @map: the map of a machine's kernel proper.
 *
 * Goes by the best evidence that there is: the build-id, or else the release
 * and architecture, or else the size of the kernel's text. A machine with a
 * root directory has a kallsyms of its own, and is never another kernel.
 */
bool map__is_other_kernel(struct map *map);

#endif /* __PERF_RUNNING_KERNEL_H */

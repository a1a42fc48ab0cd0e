/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_SOURCE_GO_H
#define __PERF_UNWIND_CFI_SOURCE_GO_H

#include <stdbool.h>
#include <linux/types.h>

struct dso_image;
struct map;

bool dso_image__is_go(const struct dso_image *image);

/* Is @ip, in a Go program, in a function that moves to another stack? Loads symbols. */
bool map__go_switches_stacks(struct map *map, u64 ip);

#endif /* __PERF_UNWIND_CFI_SOURCE_GO_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_KERNEL_STACK_H
#define __PERF_WAITS_KERNEL_STACK_H

/* /proc/TID/stack names a thread's kernel frames, but hides their addresses. */

#include <stdbool.h>
#include <linux/types.h>

#include "u64-map.h"

/**
 * struct kernel_functions - Where the kernel's functions are. Starts zeroed.
 * @by_name: From a hash of a name to an address; read on first use.
 * @is_read: That has been tried.
 */
struct kernel_functions {
	struct u64_map by_name;
	bool is_read;
};

void kernel_functions__exit(struct kernel_functions *functions);

/*
 * Turn the @text of such a file into at most @max addresses, the leaf first. They start
 * after the last frame whose function cannot be told. Returns how many there are.
 */
unsigned int kernel_functions__resolve(struct kernel_functions *functions, const char *text,
				       u64 *ips, unsigned int max);

#endif /* __PERF_WAITS_KERNEL_STACK_H */

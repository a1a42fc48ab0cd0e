/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_COMPARE_H
#define __PERF_WALKER_COMPARE_H

#include <stdbool.h>
#include <linux/types.h>

struct unwind_stack;

/**
 * unwind_stack__bears_out - Hold a walked stack against what the same sample's dump gives.
 * @dumped: The frames from the dump.
 * @dump_end: The address at which the dump ends.
 * @walked: The frames from the walk.
 *
 * As far as the dump reaches, all is to be the same: addresses, origins, what the
 * joiner knows a frame by, and the stop. Frames that the kernel's chain of frame
 * pointers adds beyond it are to have the same addresses. A walk may reach further.
 *
 * Return: Whether it is so. If not, -v shows both.
 */
bool unwind_stack__bears_out(const struct unwind_stack *dumped, u64 dump_end,
			     const struct unwind_stack *walked);

#endif /* __PERF_WALKER_COMPARE_H */

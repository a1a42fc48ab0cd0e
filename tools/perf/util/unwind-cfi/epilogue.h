/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_EPILOGUE_H
#define __PERF_UNWIND_CFI_EPILOGUE_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_sample;

/**
 * unwind__read_popped - Stand in for a stack slot that an epilogue has popped.
 * @sample: The sample.
 * @e_machine: Its architecture.
 * @addr: The slot's address.
 * @val: Its value.
 *
 * On x86 a register's rule goes on naming its slot after the pop, when the
 * slot is below SP and so outside the dump. The register itself has the value
 * by then. libdw and libunwind do not say which register they are after, but
 * the frame pointer is the only one that the rules of compiled callers use.
 *
 * Return: False if @addr is no such slot.
 */
bool unwind__read_popped(struct perf_sample *sample, u16 e_machine, u64 addr, u64 *val);

#endif /* __PERF_UNWIND_CFI_EPILOGUE_H */

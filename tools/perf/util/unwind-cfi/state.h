/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_STATE_H
#define __PERF_UNWIND_CFI_STATE_H

#include <linux/hash.h>

#include "unwind-cfi/arch.h"
#include "unwind-cfi/dump.h"

/**
 * struct cfi_state - The machine as one frame sees it.
 * @arch: The architecture.
 * @dump: The stack.
 * @vg: arm64's VG, by which rules size a frame that holds SVE vectors; 0 if unknown.
 * @valid: The mask of @regs that are known.
 * @regs: The registers, by DWARF number.
 */
struct cfi_state {
	const struct unwind_arch *arch;
	struct unwind_dump dump;
	u64 vg, valid;
	u64 regs[UNWIND_NR_REGS];
};

static inline bool cfi_state__has(const struct cfi_state *state, u64 reg)
{
	return reg < UNWIND_NR_REGS && (state->valid >> reg & 1);
}

static inline void cfi_state__set(struct cfi_state *state, unsigned int reg, u64 val)
{
	state->regs[reg] = val;
	state->valid |= 1ULL << reg;
}

/* The state of a struct unwind_frame: a hash of those @regs that are in @mask. */
static inline u32 cfi_regs__hash(const u64 *regs, u64 mask)
{
	u64 hash = 0;

	for (; mask; mask &= mask - 1)
		hash = (hash ^ regs[__builtin_ctzll(mask)]) * GOLDEN_RATIO_64;
	return hash >> 32;
}

#endif /* __PERF_UNWIND_CFI_STATE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_ARCH_ARM64_H
#define __PERF_UNWIND_CFI_ARCH_ARM64_H

/* perf, DWARF and struct sigcontext all number x0 to x30, sp and pc alike. */
enum arm64_reg {
	ARM64_X8 = 8,
	ARM64_X19 = 19,
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_PC,
	/* The length of an SVE vector in words, to perf and DWARF. */
	ARM64_VG = 46,
};

#endif /* __PERF_UNWIND_CFI_ARCH_ARM64_H */

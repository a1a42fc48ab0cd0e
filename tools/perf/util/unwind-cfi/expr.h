/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_EXPR_H
#define __PERF_UNWIND_CFI_EXPR_H

#include <elfutils/libdw.h>

#include "unwind-cfi/state.h"

/* Limits on an expression, which may come from any file. */
#define CFI_EXPR_MAX_DEPTH	64
#define CFI_EXPR_MAX_STEPS	1024

/**
 * cfi_expr__eval - Evaluate a DWARF expression of an unwind rule.
 * @ops: The expression, as libdw decoded it.
 * @nr: The length of @ops.
 * @state: The frame's registers and stack.
 * @cfa: The value of DW_OP_call_frame_cfa.
 * @result: The top of the stack when the expression ends.
 *
 * Return: 0; -ERANGE if it reads past the end of the dump; -EINVAL if it is malformed,
 * is over a limit, reads below the stack pointer, or needs a register that is not known.
 */
int cfi_expr__eval(const Dwarf_Op *ops, size_t nr, const struct cfi_state *state, u64 cfa,
		   u64 *result);

#endif /* __PERF_UNWIND_CFI_EXPR_H */

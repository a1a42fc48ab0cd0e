// SPDX-License-Identifier: GPL-2.0
#include "unwind-cfi/epilogue.h"

#include "util/perf_regs.h"
#include "sample.h"
#include "unwind-cfi/arch.h"

/* More than any epilogue pops. */
#define POPPED_MAX	128

bool unwind__read_popped(struct perf_sample *sample, u16 e_machine, u64 addr, u64 *val)
{
	const struct unwind_arch *arch = unwind_arch__find(e_machine);
	u64 sp;

	return arch && !arch->link_register &&
	       !perf_reg_value(&sp, sample->user_regs, arch->perf_regs[arch->sp]) &&
	       addr < sp && sp - addr <= POPPED_MAX &&
	       !perf_reg_value(val, sample->user_regs, arch->perf_regs[arch->fp]);
}

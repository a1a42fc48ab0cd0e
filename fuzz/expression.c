// SPDX-License-Identifier: GPL-2.0
/* Any DWARF expression, on any registers and stack, gives a value or a stated error. */
#include "fuzz.h"

#include <elf.h>
#include <errno.h>

#include "unwind-cfi/expr.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	struct fuzz_input input = { data, size };
	struct cfi_state state = {
		.arch = unwind_arch__find(machines[fuzz_input__take(&input, 1) % 3]),
	};
	size_t nr = fuzz_input__take(&input, 1);
	Dwarf_Op *ops = calloc(nr, sizeof(*ops));
	u64 *words, result;
	int err;

	state.valid = fuzz_input__take(&input, 5);
	state.dump.start = (s8)fuzz_input__take(&input, 1);
	state.dump.size = fuzz_input__take(&input, 1);
	state.dump.data = words = calloc(DIV_ROUND_UP(state.dump.size, 8), 8);
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		state.regs[reg] = state.dump.start + reg * 7;

	for (size_t i = 0; i < nr; i++) {
		u8 widths;

		ops[i].atom = fuzz_input__take(&input, 1);
		widths = fuzz_input__take(&input, 1);
		ops[i].number = widths & 1 ? fuzz_input__take(&input, 8) :
					     (u64)(s8)fuzz_input__take(&input, 1);
		ops[i].number2 = widths & 2 ? fuzz_input__take(&input, 8) : 0;
		ops[i].offset = i * 3;
	}
	for (size_t i = 0; i * 8 < state.dump.size; i++)
		words[i] = fuzz_input__take(&input, 8);

	err = cfi_expr__eval(ops, nr, &state, state.dump.start + 16, &result);
	assert(!err || err == -ERANGE || err == -EINVAL);
	free(words);
	free(ops);
	return 0;
}

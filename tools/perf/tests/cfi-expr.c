// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

#include "debug.h"
#include "tests.h"

#ifdef HAVE_LIBDW_SUPPORT
#include <dwarf.h>
#include <elf.h>
#include <errno.h>
#include <linux/kernel.h>

#include "unwind-cfi/expr.h"

#define SP	0x7000
#define CFA	0x7100

#define OPS(...)	.ops = { __VA_ARGS__ }, .nr = ARRAY_SIZE(((Dwarf_Op[]) { __VA_ARGS__ }))
#define OP(name)	{ .atom = DW_OP_##name }
#define ARG(name, n)	{ .atom = DW_OP_##name, .number = (n) }
#define AT(at, name, n)	{ .atom = DW_OP_##name, .number = (n), .offset = (at) }

static const struct {
	const char *name;
	Dwarf_Op ops[9];
	size_t nr;
	int err;
	u64 want;
} cases[] = {
	{ "PLT, after its push",
	  OPS(ARG(breg7, 8), ARG(breg16, 0), OP(lit15), OP(and), OP(lit11), OP(ge), OP(lit3),
	      OP(shl), OP(plus)),
	  0, SP + 16 },
	{ "signal frame", OPS(ARG(breg7, 8), OP(deref)), 0, 0x99aabbccddeeff00 },
	{ "across two words", OPS(ARG(breg7, 7), ARG(deref_size, 2)), 0, 0x0011 },
	{ "offset from the CFA", OPS(OP(call_frame_cfa), ARG(plus_uconst, -8)), 0, CFA - 8 },
	{ "order of operands", OPS(OP(lit9), OP(lit2), OP(minus)), 0, 7 },
	{ "rot", OPS(OP(lit1), OP(lit2), OP(lit3), OP(rot), OP(drop), OP(drop)), 0, 3 },
	{ "signed comparison", OPS(ARG(consts, -1), OP(lit0), OP(lt)), 0, 1 },
	{ "overflowing division", OPS(ARG(const8u, 1ULL << 63), ARG(consts, -1), OP(div)), 0,
	  1ULL << 63 },
	{ "branch taken", OPS(AT(0, lit5, 0), AT(1, lit1, 0), AT(2, bra, 1), AT(5, lit6, 0)), 0,
	  5 },
	{ "branch not taken", OPS(AT(0, lit5, 0), AT(1, lit0, 0), AT(2, bra, 1), AT(5, lit6, 0)), 0,
	  6 },
	{ "past the dump", OPS(ARG(breg7, 9), OP(deref)), -ERANGE, 0 },
	{ "below the dump", OPS(ARG(breg7, -8), OP(deref)), -EINVAL, 0 },
	{ "unknown register", OPS(ARG(breg3, 0)), -EINVAL, 0 },
	{ "no such register", OPS(ARG(regx, 1000)), -EINVAL, 0 },
	{ "division by zero", OPS(OP(lit1), OP(lit0), OP(div)), -EINVAL, 0 },
	{ "underflow", OPS(OP(lit1), OP(plus)), -EINVAL, 0 },
	{ "overflow", OPS(AT(0, lit1, 0), AT(1, skip, -4)), -EINVAL, 0 },
	{ "endless loop", OPS(AT(0, skip, -3)), -EINVAL, 0 },
};

static int test__cfi_expr(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 stack[] = { 0x1122334455667788, 0x99aabbccddeeff00 };
	struct cfi_state state = {
		.arch = unwind_arch__find(EM_X86_64),
		.dump = { SP, sizeof(stack), stack },
	};

	cfi_state__set(&state, state.arch->sp, SP);
	cfi_state__set(&state, state.arch->pc, 0x102b);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 got = 0;
		int err = cfi_expr__eval(cases[i].ops, cases[i].nr, &state, CFA, &got);

		TEST_ASSERT_VAL(cases[i].name, err == cases[i].err && got == cases[i].want);
	}
	return TEST_OK;
}
#else
static int test__cfi_expr(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	pr_debug("perf was built without libdw\n");
	return TEST_SKIP;
}
#endif

DEFINE_SUITE("Expressions in unwind rules", cfi_expr);

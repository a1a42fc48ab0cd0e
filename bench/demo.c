// SPDX-License-Identifier: GPL-2.0
/* A toy compiler for "make demo". Each function has 3 KB of locals, as real ones do. */

static volatile unsigned long sink;

/* A function that works for a while, and then does what follows. */
#define STEP(name, work, ...)						\
static __attribute__((noinline)) void name(void)			\
{									\
	volatile char locals[3000];					\
									\
	for (long i = 0; i < (work) * 100000L; i++)			\
		locals[i % sizeof(locals)] = sink = sink * 3 + 1;	\
	__VA_ARGS__;							\
	sink += locals[0];						\
}

STEP(next_token, 40)
STEP(parse_term, 8, next_token())
STEP(parse_expression, 8, parse_term())
STEP(parse_statement, 8, parse_expression(); next_token())
STEP(parse_function, 8, parse_statement())
STEP(parse, 8, parse_function())

STEP(fold_constants, 50)
STEP(find_aliases, 30)
STEP(hoist_loads, 15, find_aliases())
STEP(visit_block, 8, fold_constants(); hoist_loads())
STEP(visit_loop, 8, visit_block())
STEP(run_passes, 8, visit_loop())
STEP(optimize, 8, run_passes())

STEP(spill, 25)
STEP(allocate_registers, 20, spill())
STEP(emit_function, 8, allocate_registers())
STEP(emit, 8, emit_function())

STEP(compile_file, 4, parse(); optimize(); emit())

int main(void)
{
	/* gcc 13 and later would make two calls of this one, which no sample tells apart. */
#pragma GCC unroll 1
	for (int i = 0; i < 20; i++)
		compile_file();
	return 0;
}

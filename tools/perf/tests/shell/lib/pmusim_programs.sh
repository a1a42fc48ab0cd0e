# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Programs for "perf test -w pmusim". Each function prints the source of one.

source_of_calls() {
	cat <<'END'
/*
 * Many short functions with different frames: direct, indirect, tail and PLT
 * calls, so that a few instructions of skid often cross a call or a return.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define noinline __attribute__((noinline))
#else
#define noinline __attribute__((noipa))
#endif

static volatile double sink;

static noinline unsigned int no_frame(unsigned int x)
{
	return x * 2654435761u >> 7;
}

#define FRAME(name, words, callee)			\
static noinline unsigned int name(unsigned int x)	\
{							\
	volatile unsigned int pad[words];		\
							\
	pad[x % words] = x;				\
	return callee(x + 1) + pad[x % words];		\
}

FRAME(small_frame, 3, no_frame)
FRAME(medium_frame, 40, small_frame)
FRAME(large_frame, 300, medium_frame)

static noinline unsigned int tail_call(unsigned int x)
{
	return x & 1 ? small_frame(x ^ 5) : medium_frame(x + 3);
}

static noinline unsigned int saves_regs(unsigned int x)
{
	unsigned int a = no_frame(x), b = no_frame(a), c = small_frame(b);

	return tail_call(c) + a * b + c * x;
}

/* Its frame can only be found through the frame pointer. */
static noinline unsigned int variable_frame(unsigned int x)
{
	volatile unsigned int pad[x % 32 + 1];

	pad[0] = x;
	return saves_regs(x) + pad[0];
}

static noinline unsigned int recurse(unsigned int x)
{
	return x % 4 ? no_frame(recurse(x - 1)) + 1 : x;
}

static noinline unsigned int indirect(unsigned int x)
{
	static unsigned int (*const table[])(unsigned int) = {
		no_frame, small_frame, medium_frame, large_frame,
		tail_call, saves_regs, variable_frame, recurse,
	};

	return table[x >> 3 & 7](x) + x;
}

static noinline double trigonometry(double angle)
{
	double sum = 0;

	for (int i = 0; i < 8; i++, angle += 0.37)
		sum += hypot(sin(angle), 2 * cos(angle));
	return sum;
}

static noinline int compare(const void *a, const void *b)
{
	unsigned int x = no_frame(*(const unsigned int *)a);
	unsigned int y = no_frame(*(const unsigned int *)b);

	return (x > y) - (x < y);
}

static noinline unsigned int shuffle_and_sort(unsigned int x)
{
	unsigned int vals[12];

	for (int i = 0; i < 12; i++) {
		for (int j = 0; j < 4; j++)
			x = indirect(x);
		vals[i] = x;
	}
	qsort(vals, 12, sizeof(*vals), compare);
	return x + vals[0];
}

static noinline double through_text(double val)
{
	char buf[32];

	snprintf(buf, sizeof(buf), "%.3f", val);
	return strtod(buf, NULL) + 1;
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 120;
	unsigned int x = 1;

	for (int i = 0; i < rounds; i++) {
		x = shuffle_and_sort(x + i);
		sink = through_text(trigonometry(i * 0.1));
		sink = time(NULL);	/* in the vDSO */
	}
	return 0;
}
END
}

source_of_deep() {
	cat <<'END'
/*
 * A chain of 40 distinct functions with short loops and conditionals at its
 * end: the branch stack covers the last few frames, the callchain all of them.
 */
#include <stdlib.h>

#ifdef __clang__
#define noinline __attribute__((noinline))
#else
#define noinline __attribute__((noipa))
#endif

static volatile unsigned int sink;

/* The volatile arrays give the leaves a frame of their own. */
static noinline unsigned int leaf_loop(unsigned int x)
{
	volatile unsigned int pad[40];

	for (unsigned int i = 0; i < 2 + x % 6; i++)
		pad[i] = x + i;
	return pad[1] * 2654435761u >> 9;
}

static noinline unsigned int leaf_cond(unsigned int x)
{
	volatile unsigned int pad[40];

	pad[0] = x;
	if (x & 2)
		sink = x;
	if (x & 4)
		pad[0] += 7;
	else if (x & 8)
		sink++;
	return pad[0] * 5 + 1;
}

static noinline unsigned int work(unsigned int x)
{
	for (int i = 0; i < 100; i++)
		x = (x & 1 ? leaf_loop(x) : leaf_cond(x)) + i;
	return x;
}

#define LEVEL(name, callee)				\
static noinline unsigned int name(unsigned int x)	\
{							\
	return callee(x + 1) ^ x;			\
}

#define TEN_LEVELS(n, callee)					\
	LEVEL(n##9, callee) LEVEL(n##8, n##9) LEVEL(n##7, n##8)	\
	LEVEL(n##6, n##7) LEVEL(n##5, n##6) LEVEL(n##4, n##5)	\
	LEVEL(n##3, n##4) LEVEL(n##2, n##3) LEVEL(n##1, n##2)	\
	LEVEL(n##0, n##1)

TEN_LEVELS(level3, work)
TEN_LEVELS(level2, level30)
TEN_LEVELS(level1, level20)
TEN_LEVELS(level0, level10)

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 250;

	for (int i = 0; i < rounds; i++)
		sink = level00(i);
	return 0;
}
END
}

source_of_signals() {
	cat <<'END'
/*
 * Stacks that plain calls and returns do not explain: signal handlers, nested
 * and on an alternate stack; faults at the first instruction of a function;
 * a call as the last instruction of one; longjmp.
 */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __clang__
#define noinline __attribute__((noinline))
#else
#define noinline __attribute__((noipa))
#endif

static volatile unsigned int sink;
static sigjmp_buf recover;
static jmp_buf bail;
static int *guard;

/*
 * Each faulting function directly follows one that ends in a call and has a
 * different frame, so that being off by one either way finds the wrong rules.
 */
#define FUNC(name, body)						\
	".type " #name ", @function\n" #name ":\n.cfi_startproc\n"	\
	body "\n.cfi_endproc\n.size " #name ", . - " #name "\n"

asm(".pushsection .text\n"
    FUNC(ends_in_call, "sub $24, %rsp; .cfi_def_cfa_offset 32; call *%rdi")
    FUNC(segv_at_entry, "mov (%rdi), %eax; ret")
    FUNC(ends_in_call2, "sub $56, %rsp; .cfi_def_cfa_offset 64; call *%rdi")
    FUNC(ill_at_entry, "ud2")
    ".popsection");

void ends_in_call(void (*never_returns)(void));
void ends_in_call2(void (*never_returns)(void));
int segv_at_entry(int *p);
void ill_at_entry(void);

static noinline unsigned int mix(unsigned int x)
{
	return x * 2654435761u >> 3;
}

static noinline void work(void)
{
	for (int i = 0; i < 40; i++)
		sink += mix(sink + i);
}

static noinline void on_usr1(int sig)
{
	work();
	sink += sig;
}

/* Runs on the alternate stack. */
static noinline void on_usr2(int sig)
{
	work();
	sink += sig;
}

static noinline void on_segv(int sig)
{
	work();
	raise(SIGUSR1);
	mprotect(guard, 1, PROT_READ);
	sink += sig;
}

static noinline void on_ill(int sig)
{
	work();
	siglongjmp(recover, sig);
}

static noinline void give_up(void)
{
	work();
	longjmp(bail, 1);
}

static noinline void by_raise(void)
{
	sink += raise(SIGUSR1);
}

static noinline void by_tgkill(void)
{
	sink += syscall(SYS_tgkill, getpid(), getpid(), SIGUSR2);
}

static noinline void by_segv(void)
{
	mprotect(guard, 1, PROT_NONE);
	sink += segv_at_entry(guard);
}

static noinline void by_ill(void)
{
	if (!sigsetjmp(recover, 1))
		ill_at_entry();
	work();
}

static noinline void by_longjmp(int i)
{
	if (!setjmp(bail))
		(i & 1 ? ends_in_call : ends_in_call2)(give_up);
	work();
}

static void handle(int sig, void (*handler)(int), int flags)
{
	struct sigaction sa = { .sa_handler = handler, .sa_flags = flags };

	if (sigaction(sig, &sa, NULL))
		exit(1);
}

int main(int argc, char **argv)
{
	static char alt[1 << 16];
	stack_t ss = { .ss_sp = alt, .ss_size = sizeof(alt) };
	int rounds = argc > 1 ? atoi(argv[1]) : 200;

	guard = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (guard == MAP_FAILED || sigaltstack(&ss, NULL))
		return 1;
	handle(SIGUSR1, on_usr1, 0);
	handle(SIGUSR2, on_usr2, SA_ONSTACK);
	handle(SIGSEGV, on_segv, 0);
	handle(SIGILL, on_ill, 0);

	for (int i = 0; i < rounds; i++) {
		by_raise();
		by_tgkill();
		by_segv();
		by_ill();
		by_longjmp(i);
	}
	return 0;
}
END
}

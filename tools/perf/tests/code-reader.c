// SPDX-License-Identifier: GPL-2.0
/* Frames from machine code, which has neither symbols nor a file around it. */
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "code/reader.h"
#include "debug.h"
#include "tests.h"

#ifdef HAVE_LIBDW_SUPPORT
#define TEXT_ADDR	0x10000
#define TEXT_MAX	8192

/*
 * An instruction and the frame before it: the CFA, the registers that are saved
 * (on x86, the return address goes without saying) and those that are lost. "-"
 * is no frame. NULL stands for that of the line before, and "" for any.
 */
struct line {
	const char *bytes;
	size_t len;
	u32 word;
	const char *frame;
};

#define X(code, ...)	{ code, sizeof(code) - 1, 0, __VA_ARGS__ }
#define A(code, ...)	{ NULL, 4, code, __VA_ARGS__ }
#define CASE(isa, name, ...) \
	{ &code_isa__##isa, name, (const struct line[]){ __VA_ARGS__, {} } }

static const struct code_case {
	const struct code_isa *isa;
	const char *name;
	const struct line *lines;
} cases[] = {
	CASE(x86_64, "pushes, and a loop that uses the frame pointer for data",
	     X("\x55", "sp+8"),				/* push %rbp */
	     X("\x48\x83\xec\x18", "sp+16 fp@-16"),	/* sub $24,%rsp */
	     X("\x48\x31\xdd", "sp+40 fp@-16"),		/* 1: xor %rbx,%rbp */
	     X("\xc5\xfd\xd7\xe8", NULL),		/* vpmovmskb %ymm0,%ebp */
	     X("\xc5\xfd\xef\xe4", NULL),		/* vpxor %ymm4,%ymm0,%ymm4 */
	     X("\x88\xc4", NULL),			/* mov %al,%ah */
	     X("\x75\xf1", NULL),			/* jne 1b */
	     X("\x48\x83\xc4\x18", NULL),		/* add $24,%rsp */
	     X("\x5d", "sp+16 fp@-16"),			/* pop %rbp */
	     X("\xc3", "sp+8")),			/* ret */
	CASE(x86_64, "a frame pointer, and alloca",
	     X("\x55", "sp+8"),				/* push %rbp */
	     X("\x48\x89\xe5", "sp+16 fp@-16"),		/* mov %rsp,%rbp */
	     X("\x48\x29\xfc", "fp+16 fp@-16 record"),	/* sub %rdi,%rsp */
	     X("\xff\xd6", NULL),			/* call *%rsi */
	     X("\xc9", NULL),				/* leave */
	     X("\xc3", "sp+8")),			/* ret */
	CASE(x86_64, "the stack pointer is kept in a register",
	     X("\x53", "sp+8"),				/* push %rbx */
	     X("\x48\x89\xe3", "sp+16 r3@-16"),		/* mov %rsp,%rbx */
	     X("\x48\x81\xe4\x00\xf0\xff\xff", NULL),	/* and $-4096,%rsp */
	     X("\x48\x89\xdc", "r3+16 r3@-16"),		/* mov %rbx,%rsp */
	     X("\x5b", "sp+16 r3@-16"),			/* pop %rbx */
	     X("\xc3", "sp+8")),			/* ret */
	CASE(x86_64, "the stack pointer is kept on the stack",
	     X("\x48\x89\xe0", "sp+8"),			/* mov %rsp,%rax */
	     X("\x48\x83\xe4\xe0", NULL),		/* and $-32,%rsp */
	     X("\x50", "r0+8"),				/* push %rax */
	     X("\x31\xc0", "[sp+0]+8"),			/* xor %eax,%eax */
	     X("\x48\x8b\x24\x24", NULL),		/* mov (%rsp),%rsp */
	     X("\xc3", "sp+8")),			/* ret */
	CASE(x86_64, "a loop probes the stack",
	     X("\x4c\x8d\x9c\x24\x00\x00\xff\xff", "sp+8"),	/* lea -65536(%rsp),%r11 */
	     X("\x48\x81\xec\x00\x10\x00\x00", "r11+65544"),	/* 1: sub $4096,%rsp */
	     X("\x48\x83\x0c\x24\x00", NULL),			/* orq $0,(%rsp) */
	     X("\x4c\x39\xdc", NULL),				/* cmp %r11,%rsp */
	     X("\x75\xef", NULL),				/* jne 1b */
	     X("\x48\x81\xc4\x00\x00\x01\x00", "sp+65544"),	/* add $65536,%rsp */
	     X("\xc3", "sp+8")),				/* ret */
	CASE(x86_64, "a call does not return, and another function follows",
	     X("\x53", "sp+8"),				/* push %rbx */
	     X("\xff\xd7", "sp+16 r3@-16"),		/* call *%rdi */
	     X("\x31\xc0", "sp+8"),			/* xor %eax,%eax */
	     X("\xc3", NULL)),				/* ret */
	CASE(x86_64, "a switch, and a tail call through a pointer",
	     X("\x53", "sp+8"),				/* push %rbx */
	     X("\xff\x24\xfe", "sp+16 r3@-16"),		/* jmp *(%rsi,%rdi,8) */
	     X("\xff\xd2", NULL),			/* call *%rdx */
	     X("\x0f\x0b", ""),				/* ud2 */
	     X("\x5b", "sp+16 r3@-16"),		/* pop %rbx */
	     X("\xff\xe2", "sp+8")),			/* jmp *%rdx */
	CASE(x86_64, "paths disagree",
	     X("\x74\x01", "-"),			/* je 1f */
	     X("\x50", ""),				/* push %rax */
	     X("\xeb\x00", ""),				/* 1: jmp 2f */
	     X("\xc3", "")),				/* 2: ret */
	CASE(x86_64, "nothing shows whose frame an endless loop runs in",
	     X("\xff\xc0", "-"),			/* 1: inc %eax */
	     X("\xeb\xfc", NULL)),			/* jmp 1b */
	CASE(i386, "get_pc_thunk, and a callee that pops",
	     X("\x53", "sp+4"),				/* push %ebx */
	     X("\xe8\x08\x00\x00\x00", "sp+8 r3@-8"),	/* call 1f */
	     X("\x50", NULL),				/* push %eax */
	     X("\xe8\x06\x00\x00\x00", "sp+12 r3@-8"),	/* call 2f */
	     X("\x5b", "sp+8 r3@-8"),			/* pop %ebx */
	     X("\xc3", "sp+4"),				/* ret */
	     X("\x8b\x1c\x24", NULL),			/* 1: mov (%esp),%ebx */
	     X("\xc3", "sp+4 r3?"),			/* ret */
	     X("\xc2\x04\x00", "sp+4")),		/* 2: ret $4 */
	CASE(i386, "get_pc_thunk, with no call to it in sight",
	     X("\x8b\x1c\x24", "sp+4 r3?"),		/* mov (%esp),%ebx */
	     X("\xc3", NULL)),				/* ret */
	CASE(i386, "an unknown callee returns a struct",
	     X("\x83\xec\x08", "sp+4"),			/* sub $8,%esp */
	     X("\x50", "sp+12"),			/* push %eax */
	     X("\xff\xd2", "sp+16"),			/* call *%edx */
	     X("\x83\xc4\x08", "sp+12"),		/* add $8,%esp */
	     X("\xc3", "sp+4")),			/* ret */
	CASE(i386, "main() realigns the stack",
	     X("\x8d\x4c\x24\x04", "sp+4"),		/* lea 4(%esp),%ecx */
	     X("\x83\xe4\xf0", NULL),			/* and $-16,%esp */
	     X("\xff\x71\xfc", "r1+0"),			/* push -4(%ecx) */
	     X("\x55", NULL),				/* push %ebp */
	     X("\x89\xe5", NULL),			/* mov %esp,%ebp */
	     X("\x51", ""),				/* push %ecx */
	     X("\x50", "[fp-4]+0 fp@fp+0 record"),	/* push %eax */
	     X("\xff\xd2", NULL),			/* call *%edx */
	     X("\x8b\x4d\xfc", NULL),			/* mov -4(%ebp),%ecx */
	     X("\xc9", NULL),				/* leave */
	     X("\x8d\x61\xfc", ""),			/* lea -4(%ecx),%esp */
	     X("\xc3", "sp+4")),			/* ret */
	CASE(arm64, "a signed link register, saved on one path only",
	     A(0xb4000100, "sp+0"),			/* cbz x0, 1f */
	     A(0xd503233f, NULL),			/* paciasp */
	     A(0xa9be7bfd, NULL),			/* stp x29, x30, [sp, #-32]! */
	     A(0x910003fd, "sp+32 ra@-24 fp@-32"),	/* mov x29, sp */
	     A(0xd63f0020, "fp+32 ra@-24 fp@-32 record"), /* blr x1 */
	     A(0xa8c27bfd, NULL),			/* ldp x29, x30, [sp], #32 */
	     A(0xd50323bf, "sp+0"),			/* autiasp */
	     A(0xd503201f, NULL),			/* nop */
	     A(0xd65f03c0, NULL)),			/* 1: ret */
	CASE(arm64, "a large frame, and vectors on the stack",
	     A(0xd284000c, "sp+0"),			/* mov x12, #8192 */
	     A(0xcb2c63ff, NULL),			/* sub sp, sp, x12 */
	     A(0x6dbf27e8, "sp+8192"),			/* stp d8, d9, [sp, #-16]! */
	     A(0x0cdf73e8, "sp+8208"),			/* ld1 {v8.8b}, [sp], #8 */
	     A(0xfc4087e9, "sp+8200"),			/* ldr d9, [sp], #8 */
	     A(0x91400bff, "sp+8192"),			/* add sp, sp, #8192 */
	     A(0xd65f0bff, "sp+0")),			/* retaa */
	CASE(arm64, "a call does not return, and another function follows",
	     A(0xf81f0ffe, "sp+0"),			/* str x30, [sp, #-16]! */
	     A(0xd63f0020, "sp+16 ra@-16"),		/* blr x1 */
	     A(0xd2800000, "sp+0"),			/* mov x0, #0 */
	     A(0xd65f03c0, NULL)),			/* ret */
};

static int print_reg(char *buf, size_t size, const struct code_isa *isa, u8 reg)
{
	const char *name = reg == isa->sp ? "sp" : reg == isa->fp ? "fp" :
			   reg == isa->ra ? "ra" : NULL;

	return name ? scnprintf(buf, size, "%s", name) : scnprintf(buf, size, "r%u", reg);
}

static void describe(char *buf, size_t size, struct code_reader *reader, u64 addr)
{
	const struct code_isa *isa = reader->text->isa;
	const struct code_frame *frame;
	char base[8], reg[8];
	u64 func, end;
	int len;

	frame = code_reader__frame(reader, addr, &func, &end);
	if (!frame) {
		scnprintf(buf, size, "-");
		return;
	}

	print_reg(base, sizeof(base), isa, frame->cfa_reg);
	if (frame->indirect)
		len = scnprintf(buf, size, "[%s%+d]%+d", base, frame->cfa_offset,
				frame->cfa_addend);
	else
		len = scnprintf(buf, size, "%s%+d", base, frame->cfa_offset);

	for (int i = isa->link_register ? CODE_KEPT_RA : CODE_KEPT_FP; i < isa->nr_kept; i++) {
		print_reg(reg, sizeof(reg), isa, isa->kept[i]);
		if (frame->saved & BIT(i))
			len += scnprintf(buf + len, size - len, " %s@%s%+d", reg,
					 frame->by_reg & BIT(i) ? base : "", frame->slots[i]);
		else if (!(frame->same & BIT(i)))
			len += scnprintf(buf + len, size - len, " %s?", reg);
	}
	scnprintf(buf + len, size - len, "%s", frame->record ? " record" : "");
}

static bool run_case(const struct code_case *test)
{
	u8 bytes[TEXT_MAX];
	struct code_text text = { .isa = test->isa, .bytes = bytes, .addr = TEXT_ADDR };
	const char *wanted = NULL;
	struct code_reader reader;
	u64 addr = text.addr;
	bool ok = true;
	char got[256];

	for (const struct line *line = test->lines; line->len; text.size += line++->len) {
		if (line->bytes)
			memcpy(bytes + text.size, line->bytes, line->len);
		else
			put_unaligned_le32(line->word, bytes + text.size);
	}

	code_reader__init(&reader, &text);
	for (const struct line *line = test->lines; line->len; addr += line++->len) {
		wanted = line->frame ?: wanted;
		/* A return address is looked up at the last byte of its call. */
		describe(got, sizeof(got), &reader, addr + line->len - 1);
		if (*wanted && strcmp(got, wanted)) {
			pr_debug("%s, line %td: '%s', not '%s'\n", test->name,
				 line - test->lines + 1, got, wanted);
			ok = false;
		}
	}
	code_reader__exit(&reader);
	return ok;
}

static int test__sequences(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	bool ok = true;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ok &= run_case(&cases[i]);
	return ok ? TEST_OK : TEST_FAIL;
}

/**
 * struct program - Random functions, with the true height of the stack at each byte.
 * @text: The code so far.
 * @seed: For rand_r().
 * @height: The CFA minus the stack pointer, for the next instruction.
 * @bytes: What @text points to.
 * @heights: For each of those.
 */
struct program {
	struct code_text text;
	unsigned int seed;
	int height;
	u8 bytes[TEXT_MAX];
	int heights[TEXT_MAX];
};

static bool one_in(struct program *prog, int n)
{
	return rand_r(&prog->seed) % n == 0;
}

/* Add the @len low bytes of @x86, or @arm64. The instruction lowers the stack by @grows. */
static u64 emit(struct program *prog, u64 x86, int len, u32 arm64, int grows)
{
	u64 at = prog->text.size, code = prog->text.isa->link_register ? arm64 : x86;

	if (prog->text.isa->link_register)
		len = 4;
	for (; len; len--, code >>= 8) {
		prog->heights[prog->text.size] = prog->height;
		prog->bytes[prog->text.size++] = code;
	}
	prog->height += grows;
	return at;
}

/* Lower the stack pointer by @size, which may be negative. */
static void emit_grow(struct program *prog, int size)
{
	u64 add = 0xc481 | (u64)(u32)-size << 16;
	bool rex = prog->text.isa->word == 8;

	emit(prog, rex ? add << 8 | 0x48 : add, 6 + rex,
	     (size > 0 ? 0xd10003ff : 0x910003ff) | abs(size) << 10, size);
}

/* Make the branch at @at, which has no target yet, lead to the next instruction. */
static void land(struct program *prog, u64 at)
{
	u32 distance = prog->text.size - at;
	u8 *insn = prog->bytes + at;

	if (prog->text.isa->link_register)
		put_unaligned_le32(get_unaligned_le32(insn) | distance / 4 << 5, insn);
	else
		put_unaligned_le32(distance - 6, insn + 2);
}

#define emit_work(prog)		emit(prog, 0xc131, 2, 0xca010000, 0)
#define emit_branch(prog)	emit(prog, 0x8c0f, 6, 0x5400000b, 0)
#define emit_call(prog)		emit(prog, 0xd2ff, 2, 0xd63f0040, 0)
#define emit_return(prog)	emit(prog, 0xc3, 1, 0xd65f03c0, 0)

static void emit_body(struct program *prog, int depth)
{
	for (int nr = 1 + rand_r(&prog->seed) % 3; nr; nr--) {
		if (depth && one_in(prog, 2)) {
			u64 branch = emit_branch(prog);

			emit_body(prog, depth - 1);
			land(prog, branch);
		} else if (one_in(prog, 3)) {
			emit_grow(prog, CODE_CALL_ALIGN);
			emit_call(prog);
			emit_grow(prog, -CODE_CALL_ALIGN);
		} else if (one_in(prog, 2)) {
			emit_call(prog);
		} else {
			emit_work(prog);
		}
	}
}

/* The last call of a function may not return: what follows is a way out or the next function. */
static void emit_function(struct program *prog)
{
	const struct code_isa *isa = prog->text.isa;
	int pushed = isa->link_register ? 16 : isa->word, size;
	bool leaves_early = one_in(prog, 3), fails = one_in(prog, 2);
	u64 early = 0, failure = 0;

	prog->height = code_isa__pushed(isa);
	if (leaves_early)
		early = emit_branch(prog);

	emit(prog, 0x53, 1, 0xa9bf7bf3, pushed);
	size = CODE_CALL_ALIGN * (2 + rand_r(&prog->seed) % 100) - prog->height;
	emit_grow(prog, size);
	if (fails)
		failure = emit_branch(prog);

	emit_body(prog, 2);
	emit_grow(prog, -size);
	emit(prog, 0x5b, 1, 0xa8c17bf3, -pushed);
	emit_return(prog);

	if (fails) {
		land(prog, failure);
		prog->height += pushed + size;
		emit_call(prog);
		prog->height -= pushed + size;
	}
	if (leaves_early) {
		land(prog, early);
		emit_work(prog);
		emit_return(prog);
	}
}

static const struct code_isa * const isas[] = {
	&code_isa__x86_64, &code_isa__i386, &code_isa__arm64,
};

static int test__random_functions(struct test_suite *test __maybe_unused,
				  int subtest __maybe_unused)
{
	struct program prog;

	for (unsigned int seed = 0; seed < 300; seed++) {
		struct code_reader reader;
		u64 at, func, end;

		prog.seed = seed;
		prog.text = (struct code_text){
			.isa = isas[seed % ARRAY_SIZE(isas)], .bytes = prog.bytes,
			.addr = TEXT_ADDR,
		};
		for (int i = 0; i < 8; i++)
			emit_function(&prog);

		code_reader__init(&reader, &prog.text);
		for (at = 0; at < prog.text.size; at++) {
			const struct code_frame *frame =
				code_reader__frame(&reader, TEXT_ADDR + at, &func, &end);

			if (!frame || frame->height != prog.heights[at])
				break;
		}
		code_reader__exit(&reader);

		if (at < prog.text.size) {
			pr_debug("Seed %u: not the true frame at byte %llu\n", seed,
				 (unsigned long long)at);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

/* Damaged functions call and jump into each other, which is where a cache could leak an order. */
static int test__any_order(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct program prog;
	char first[256], second[256];

	for (unsigned int seed = 0; seed < 90; seed++) {
		struct code_reader up, down;
		bool ok = true;
		u64 size;

		prog.seed = seed;
		prog.text = (struct code_text){
			.isa = isas[seed % ARRAY_SIZE(isas)], .bytes = prog.bytes,
			.addr = TEXT_ADDR,
		};
		for (int i = 0; i < 8; i++)
			emit_function(&prog);

		size = prog.text.size;
		for (int i = 0; i < 20; i++) {
			u32 from = rand_r(&prog.seed) % (size - 8) & ~3;
			u32 distance = (rand_r(&prog.seed) % size & ~3) - from;
			bool is_call = one_in(&prog, 2);

			prog.text.size = from;
			emit(&prog, (0xe9 - is_call) | (u64)(distance - 5) << 8, 5,
			     (u32)is_call << 31 | 0x14000000 | (distance / 4 & GENMASK(25, 0)), 0);
		}
		prog.text.size = size;

		code_reader__init(&up, &prog.text);
		code_reader__init(&down, &prog.text);
		for (u64 at = size; at--;)
			describe(first, sizeof(first), &down, TEXT_ADDR + at);
		for (u64 at = 0; ok && at < size; at++) {
			describe(first, sizeof(first), &up, TEXT_ADDR + at);
			describe(second, sizeof(second), &down, TEXT_ADDR + at);
			ok = !strcmp(first, second);
		}
		code_reader__exit(&up);
		code_reader__exit(&down);
		TEST_ASSERT_VAL("an answer depends on earlier questions", ok);
	}
	return TEST_OK;
}

static struct test_case tests__code_reader[] = {
	TEST_CASE("Known sequences", sequences),
	TEST_CASE("Random functions get their true frames", random_functions),
	TEST_CASE("The order of questions does not matter", any_order),
	{ .name = NULL, }
};
#else
static int test__nothing(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return TEST_SKIP;
}

static struct test_case tests__code_reader[] = {
	TEST_CASE_REASON("Frames from machine code", nothing, "not built with libdw"),
	{ .name = NULL, }
};
#endif /* HAVE_LIBDW_SUPPORT */

struct test_suite suite__code_reader = {
	.desc = "Frames from machine code",
	.test_cases = tests__code_reader,
};

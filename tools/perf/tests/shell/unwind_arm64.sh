#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind an arm64 recording on any host

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

# Run under qemu-user, this samples its own registers and stack from a signal
# handler, and writes them as a perf.data.
cat > self.c <<'END'
typedef unsigned long u64;
#define NOINLINE __attribute__((noinline))
#define DUMP 8192
static volatile u64 sink, samples;
static u64 file[1 << 20], *at = file;
extern char __executable_start[], etext[];

/* To stand for another kernel, code is recorded BIAS higher up and addresses get a SIGNATURE. */
#ifndef SIGNATURE
#define BIAS 0
#define SIGNATURE 0
#endif

asm(".globl _start, restorer, sys; .type _start, %function; _start: .cfi_startproc; .cfi_undefined x30\n"
    "mov x29, 0; mov x0, sp; bl main; .cfi_endproc; .size _start, . - _start\n"
    "nop; .type restorer, %function; restorer: mov x8, 139; svc 0; .size restorer, . - restorer\n"
    ".type sys, %function; sys: .cfi_startproc; mov x8, x4; svc 0; ret; .cfi_endproc\n"
    ".size sys, . - sys");
#define FUNC(name, code) asm(".arch_extension sve; .globl " #name "; .type " #name ", %function\n" \
	#name ": .cfi_startproc\n" code "\n.cfi_endproc; .size " #name ", . - " #name); u64 name()
FUNC(vector_words, "cntd x0; ret");
/* The CFA is sp + 16 + 16 * VG, as compilers have it for a frame with two vectors. */
FUNC(vectors, "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16\n"
     ".cfi_offset x30, -8; addvl sp, sp, -2\n"
     ".cfi_escape 0x0f, 9, 0x8f, 16, 0x92, 46, 0, 0x08, 16, 0x1e, 0x22\n"
     "bl large; addvl sp, sp, 2; .cfi_def_cfa sp, 16; ldp x29, x30, [sp], 16\n"
     ".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30; ret");
/* Its rule takes the link register, which leads to a call of leaf(), for its return address. */
FUNC(liar, "mov x9, x30; adr x30, 2f; mov x0, 99; 1: subs x0, x0, 1; b.ne 1b; ret x9");
FUNC(decoy, "bl leaf; 2: ret");
#ifndef FIRST
#define FIRST large
#endif
void restorer(void);
long sys(u64 a, u64 b, u64 c, u64 d, u64 nr);

static void put(u64 val) { *(volatile u64 *)at++ = val; }
static void copy(const void *from, u64 words) { for (u64 i = 0; i < words; i++) put(((u64 *)from)[i]); }

static void copy_signed(const u64 *from, u64 words)
{
	for (u64 i = 0; i < words; i++) {
		int is_code = from[i] > (u64)__executable_start && from[i] < (u64)etext;

		put(is_code ? (from[i] + BIAS) | SIGNATURE : from[i]);
	}
}

static void set_timer(void)
{
	static const u64 timer[] = { 0, 0, 0, 500 };

	sys(0, (u64)timer, 0, 0, 103);
}

static void take_sample(int sig, void *info, u64 *context)
{
	u64 *regs = context + 23;

	put(9 | 2UL << 32 | (8UL * 41 + DUMP) << 48);
	put(regs[32] + BIAS); put(1 | 1UL << 32); put(0);
	put(2); copy(regs, 30); copy_signed(regs + 30, 1); put(regs[31]); put(regs[32] + BIAS);
	put(vector_words());
	put(DUMP); copy_signed((void *)regs[31], DUMP / 8); put(DUMP);
	if (++samples < 600)
		set_timer();
}

NOINLINE u64 leaf(u64 x) { return x * sink + 1; }
NOINLINE u64 saves(u64 x) { u64 a = leaf(x), b = leaf(a); return leaf(b) + a * b + x; }
NOINLINE u64 variable(u64 x) { volatile char pad[x % 32 + 1]; pad[0] = 1; return saves(x) + pad[0]; }
NOINLINE u64 large(u64 x) { volatile char pad[900]; pad[x % 900] = 1; return variable(x) + pad[0]; }
NOINLINE void handler(int sig) { while (samples < 600) sink = large(sink); }

static void on_signal(int sig, void *fn)
{
	u64 action[] = { (u64)fn, 0x04000004, (u64)restorer, 0 };

	sys(sig, (u64)action, 0, 8, 134);
}

NOINLINE void work(void)
{
	on_signal(14, take_sample);
	on_signal(10, handler);
	set_timer();
	while (samples < 400)
		sink = FIRST(sink);
	sys(sys(0, 0, 0, 0, 172), 10, 0, 0, 129);
	sink++;
}

int main(void)
{
	static const char path[256] __attribute__((aligned(8))) = PATH;
	u64 *data, size;

	at = data = file + 13 + 16;
	put(1 | 2UL << 32 | (40UL + sizeof(path)) << 48);
	put(1 | 1UL << 32); put((u64)__executable_start + BIAS); put(1 << 20); put(0);
	copy(path, sizeof(path) / 8);
	work();
	size = 8 * (at - data);
	put(8 * (at - file) + 16); put(16);
	put(12 | 0x63726161UL << 32); put(0x343668);	/* "aarch64" */
	data = at;

	at = file;
	copy("PERFILE2", 1);
	put(104); put(128); put(104); put(128); put(232); put(size); put(0); put(0); put(1 << 6);
	at = file + 13;
	put(1 | 112UL << 32); put(0); put(1); put(0x3023);
	at = file + 23;
	put(((1UL << 33) - 1) | 1UL << 46); put(DUMP);
	sys(1, (u64)file, 8 * (data - file), 0, 64);
	return sys(0, 0, 0, 0, 93);
}
END

qemu=(qemu-aarch64 -cpu max -singlestep)
if qemu-aarch64 -h 2> /dev/null | grep -q one-insn-per-tb; then
	qemu=(qemu-aarch64 -cpu max -one-insn-per-tb)
fi
flags="-O2 -static -nostdlib -ffreestanding -fasynchronous-unwind-tables -DPATH='\"${PWD}/t\"' self.c"
calls='(((leaf;)?saves;)?variable;)?large;'

# emulate NAME COMPILER: the program's arguments keep the dumps within its stack.
emulate() {
	build "$1" "$2 ${flags} -o t; timeout -s KILL 120 env -i $(command -v qemu-aarch64) ${qemu[*]:1} ./t $(printf 'x%.0s' {1..8192}) > perf.data"
}

# cross NAME COMPILER [SELECT]
cross() {
	emulate "$1" "$2" || return 0
	holds "$1" "${3:-^(leaf|saves|variable|large);}" \
		"${calls}(handler;restorer;sys;)?work;main;_start;" --unwind-style=cfi
	check "$1, through a signal" grep -q 'handler;restorer;sys;work;main;_start;' stacks.txt
}

cross "gcc" aarch64-linux-gnu-gcc
cross "gcc, no frame pointers" "aarch64-linux-gnu-gcc -fomit-frame-pointer"
cross "gcc, signed returns" "aarch64-linux-gnu-gcc -mbranch-protection=pac-ret"
clang='clang --target=aarch64-linux-gnu -fuse-ld=lld -Wl,--no-rosegment'
# Before version 15, clang's rules are wrong in prologues and epilogues.
cross "clang" "${clang} -fno-omit-frame-pointer" '^leaf;'

# signed BITS BIAS SIGNATURE
signed() {
	emulate "$1-bit addresses" "${clang} -DBIAS=$2UL -DSIGNATURE=$3UL" &&
		holds "$1-bit addresses" '^leaf;[^h]*$' "${calls}work;main;_start;"
}

signed 39 0x5500000000 0x002d5a8000000000
signed 48 0xaaaa00000000 0x002d000000000000
signed 52 0xfaaaa00000000 0x0050000000000000

emulate "SVE" "${clang} -DFIRST=vectors" &&
	holds "SVE" '^leaf;[^h]*$' "${calls}vectors;work;main;_start;"
emulate "A stale link register" "${clang} -DFIRST=liar" &&
	holds "A stale link register" '^liar;' 'liar;(work;main;_start;)?'

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind no further than the code bears out

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64
with_stop=1

cat >> burn.h <<'END'
#define FUNC(name, code) asm(".pushsection .text; .globl " #name "; .type " #name ", @function\n" \
	#name ": .cfi_startproc\n" code "\n.cfi_endproc; .size " #name ", . - " #name "; .popsection")
#define LOOP "mov $100000000, %eax; 1: dec %eax; jnz 1b\n"
END

# setup() has returned when kern() runs, and has left a return address below the stack pointer.
cat > lies.c <<'END'
#include "burn.h"
void kern(void);
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void inner(void) { sink++; }
NOINLINE void setup(void) { inner(); sink++; }
NOINLINE void mid(void) { setup(); kern(); sink++; }
int main(void) { mid(); return 0; }
FUNC(kern, CODE);
END

# lie NAME CODE: kern() has a wrong rule. Our stepper reads the code instead. In the others,
# the stack is true or ends in kern() as bad-frame.
lie() {
	local true_stack="mid;main;${START}root"

	except=cfi try "$1" "cc -O2 -Wa,--noexecstack -DCODE='$2' lies.c -o t" '^(leaf;)?kern;' \
		"(leaf;)?kern;(${true_stack}|bad-frame)"
	holds "$1, cfi" '^(leaf;)?kern;' "(leaf;)?kern;${true_stack}"
}

lie "A zero" '"push $0;" LOOP "pop %rax; ret"'
lie "A stale return address" '"sub $8, %rsp;" LOOP "add $8, %rsp; ret"'
lie "A stale one, in a caller" '"lea -8(%rsp), %rsp; call leaf; add $8, %rsp; ret"'
lie "A pointer to a function" '"lea inner(%rip), %rax; push %rax;" LOOP "pop %rax; ret"'
lie "A stale one that follows a call through a pointer" \
	'"lea 3f(%rip), %rax; push %rax;" LOOP "pop %rax; ret; call *%rax; 3: ret"'
# These tables tell of a part of the frame. The step that they spoil succeeds, and the next fails.
stale='lea 3f(%rip), %rax; push %rax; .cfi_adjust_cfa_offset 8; push $0; push $0; push $0; push $0'
lie "Half a frame, and a stale address" \
	"\"${stale}; mov %rax, 8(%rsp);\" LOOP \"add \$40, %rsp; ret; call *%rax; 3: ret\""
lie "An undefined return address" '".cfi_undefined rip;" LOOP "ret"'
lie "A rule that reads below SP" '".cfi_offset rip, -64;" LOOP "ret"'

cat > entry.c <<'END'
#include "burn.h"
asm(".text; .globl _start; .type _start, @function; _start: call first; .size _start, . - _start\n"
    ".type first, @function; first: mov %rsp, %rax; sub $64, %rax; mov %rax, %rsp\n"
    "movq $0, (%rsp)\n"
    "xor %ebp, %ebp;" LOOP "mov $231, %eax; xor %edi, %edi; syscall; .size first, . - first");
END
try "A function next to the entry point" 'cc -O2 -static -nostdlib entry.c -o t' '^first;' \
	'first;(_start;root|no-unwind-info|bad-frame)'

# Ways into a function that no call shows.
cat > tails.c <<'END'
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
void (*volatile pointer)(void) = leaf;
NOINLINE void second(void) { sink++; leaf(); }
NOINLINE void twice(void) { sink++; second(); }
NOINLINE void by_pointer(void) { sink++; pointer(); }
NOINLINE __attribute__((cold)) void rare(void) { leaf(); sink++; }
NOINLINE void split(int n) { sink++; if (n) { rare(); sink++; } sink++; }
void runs_on(void), silent(void);
FUNC(runs_on, "mov %eax, %eax");
FUNC(next, "jmp leaf");
/* As older compilers do, this leaves its epilogue out of the rules. */
FUNC(silent, "push %rbx; .cfi_adjust_cfa_offset 8; mov pointer(%rip), %rsi; pop %rbx; jmp *%rsi");
int main(int argc, char **argv) { CALL; return 0; }
END

# way NAME CALL [FRAMES [FLAGS]]
way() {
	try "$1" "cc -O2 $4 -DCALL='$2' tails.c -o t" '^leaf;' "leaf;$3main;${START}root"
}

STYLES=(cfi)
way "Two tail calls" 'twice()'
way "A tail call through a pointer" 'by_pointer()'
way "One that no rule tells of" 'silent()'
way "Running on" 'runs_on()' '' -fno-toplevel-reorder
way "A cold part" 'split(argc)' 'rare;split(\.cold[.0-9]*)?;'
if cc -mindirect-branch=thunk -fcf-protection=none -c chain.c 2> /dev/null; then
	way "A retpoline" 'pointer()' '' '-mindirect-branch=thunk -fcf-protection=none'
else
	skip_case "A retpoline" "the compiler makes none"
fi

cat > roots.c <<'END'
#include <stdlib.h>
#include <ucontext.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
static char stack[1 << 16] __attribute__((aligned(16)));
void body(void) { leaf(); exit(0); }
#ifdef __x86_64__
void start(void *top);
FUNC(start, "mov %rdi, %rsp; push $0; jmp body");
/* As Boost.Context does. */
void start_fiber(void *top);
asm(".text; .type start_fiber, @function; start_fiber: mov %rdi, %rsp; lea 1f(%rip), %rax\n"
    "push %rax; jmp body; 1: xor %edi, %edi; call _exit; hlt; .size start_fiber, . - start_fiber");
#endif
int main(void)
{
	ucontext_t other;

	getcontext(&other);
	other.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&other, body, 0);
	CALL;
}
END
top='stack + sizeof(stack) - 64'
try "A coroutine that starts from zero" "cc -O2 -DCALL='start(${top})' roots.c -o t" '^leaf;' \
	'leaf;body;root'
try "A fiber" "cc -O2 -DCALL='start_fiber(${top})' roots.c -o t" '^leaf;' \
	'leaf;body;start_fiber;root'
try "makecontext()" "cc -O2 -static -DCALL='setcontext(&other)' roots.c -o t" '^leaf;' \
	'leaf;body;__start(_)?context;root'
try "makecontext(), i386" "cc -O2 -m32 -static -DCALL='setcontext(&other)' roots.c -o t" \
	'^leaf;' 'leaf;body;_*makecontext;root'

# Without tables, what the frame pointer leads to is a pointer to a function, and no caller.
cat > junk.c <<'END'
#include "burn.h"
NOINLINE void bystander(void) { sink++; }
void (*volatile pointer)(void) = bystander;
int main(void)
{
	void *volatile record[2] = { 0, (char *)pointer + 1 };

	asm volatile("imul $1, %0, %%rbp; and $-64, %%rsp; mov $100000000, %%eax; 1: dec %%eax\n"
		     "jnz 1b; mov $231, %%eax; xor %%edi, %%edi; syscall; ud2" : : "a"(record) : "rbp");
}
END
try "A frame pointer that leads to no call" \
	'cc -O2 -fno-asynchronous-unwind-tables junk.c -o t' '^main;' 'main;[a-z-]*'

cat > threads.c <<'END'
#include <pthread.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
void *run(void *arg) { leaf(); sink++; return arg; }
int main(void)
{
	pthread_t thread;

	leaf();
	pthread_create(&thread, NULL, run, NULL);
	return pthread_join(thread, NULL);
}
END
try "musl" 'musl-gcc -O2 -static threads.c -o t' '^leaf;' \
	'leaf;(main;libc_start_main_stage2;_start|run;start;__clone);root'
try "musl, shared" 'musl-gcc -O2 threads.c -o t' '^leaf;' \
	'leaf;(main;[^;]*;_start|run;[^;]*;[^;]*);root'

# LuaJIT's helpers are under the interpreter's one rule, which finds a zero there.
if command -v luajit > /dev/null; then
	sample luajit -joff -e 'local s = 0; for i = 1, 1e7 do s = s + math.floor(i / 3.5) % 7 end'
	holds "LuaJIT's helpers" . '.*;_(dl_)?start(_user)?;root'
else
	skip_case "LuaJIT's helpers" "luajit is not installed"
fi

finish

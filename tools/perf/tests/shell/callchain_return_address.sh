#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Look the kernel's return addresses up at the call

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64

cat > noreturn.c <<'END'
#include <unistd.h>
#include "burn.h"
NOINLINE void leaf(void) { volatile char pad[200]; pad[0] = 0; SPIN(20000000); }
NOINLINE __attribute__((noreturn)) void die(void) { leaf(); _exit(0); }
asm(".text; .type last_call, @function; last_call: .cfi_startproc; push %rbp\n"
    ".cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov %rsp, %rbp; call die; .cfi_endproc\n"
    ".size last_call, . - last_call\n"
    ".type innocent, @function; innocent: ret; .size innocent, . - innocent");
void last_call(void);
int main(void) { last_call(); return 0; }
END
FP='-O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer'

try "noreturn" "cc ${FP} noreturn.c -o t" '^leaf;' "leaf;die;last_call;main;${START}"
run_perf record -q -e cpu-clock:u -F 4000 -g -o perf.data ./t
holds "noreturn, frame pointers" '^leaf;' 'leaf;die;last_call;main;.*'
run_perf script -i perf.data -F ip,sym,symoff > script.txt
check "The address is printed as it is" grep -q ' last_call+0x9$' script.txt

cat > signal.c <<'END'
#include <signal.h>
#include "burn.h"
NOINLINE void handler(int sig) { volatile char pad[200]; pad[0] = 0; SPIN(20000000); }
int main(void) { signal(SIGUSR1, handler); return raise(SIGUSR1); }
END
if build "Signal" "cc ${FP} -static signal.c -o t"; then
	run_perf record -q -e cpu-clock:u -F 4000 -g -o perf.data ./t
	holds "The trampoline is no return address" '^handler;' 'handler;__restore_rt;.*'
fi

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind through signal handlers

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64

# The signal comes at the first instruction of victim(), after another function's last.
cat > signal.c <<'END'
#define _GNU_SOURCE
#include <signal.h>
#include <ucontext.h>
#include "burn.h"
asm(".text; .type decoy, @function; decoy: .cfi_startproc; sub $72, %rsp\n"
    ".cfi_adjust_cfa_offset 72; hlt; .cfi_endproc; .size decoy, . - decoy\n"
    ".type victim, @function; victim: .cfi_startproc; ud2; ret; .cfi_endproc\n"
    ".size victim, . - victim");
void victim(void);
NOINLINE void leaf(void) { SPIN(20000000); }
void handler(int sig, siginfo_t *info, void *uc)
{
	leaf();
	((ucontext_t *)uc)->uc_mcontext.gregs[REG_RIP] += 2;
}
int main(void)
{
	static char alt[1 << 16];
	struct sigaction act = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | FLAGS };

	sigaltstack(&(stack_t){ .ss_sp = alt, .ss_size = sizeof(alt) }, 0);
	sigaction(SIGILL, &act, 0);
	victim();
	return 0;
}
END

# A static program has the trampoline's symbol.
link='-Wl,--eh-frame-hdr -static signal.c -o t'
try "Same stack" "cc -O2 -DFLAGS=0 ${link}" '^leaf;' "leaf;handler;__restore_rt;victim;main;${START}"
try "Alternate stack" "cc -O2 -DFLAGS=SA_ONSTACK ${link}" '^leaf;' 'leaf;handler;__restore_rt;victim;'

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind by cached CFI rules

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

STYLES=(cfi)
NO_EH='-g -fno-asynchronous-unwind-tables -fno-unwind-tables'

try "Static" 'cc -O2 -static chain.c -o t'
try "No .eh_frame_hdr" 'cc -O2 -Wl,--no-eh-frame-hdr chain.c -o t'
try ".debug_frame" "cc -O2 ${NO_EH} chain.c -o t"
try "Compressed .debug_frame" "cc -O2 ${NO_EH} -gz chain.c -o t"
try ".debug_frame in a debug file" "
	cc -O2 ${NO_EH} chain.c -o t
	objcopy --only-keep-debug t t.debug
	objcopy --strip-debug --add-gnu-debuglink=t.debug t"

sed 's/{ leaf();/{ _Alignas(64) volatile char a[64], b[sink + 1]; a[0] = b[0] = 0; leaf();/' \
	chain.c > aligned.c
try "Realigned stack" 'cc -O2 aligned.c -o t'

cat > library.c <<'END'
#include <stdlib.h>
#include <time.h>
#include "burn.h"
NOINLINE void leaf(void)
{
	struct timespec now;

	for (int i = 0; i < 10000000; i++)
		sink = i % 8 ? labs(i) : clock_gettime(CLOCK_MONOTONIC, &now);
}
int main(void) { leaf(); return 0; }
END
try "PLT and vdso" 'cc -O2 -fno-builtin library.c -o t' 'plt;|labs;|clock_gettime|^\[' \
	"([^;]*;){1,3}leaf;main;${START}"

cat > coroutine.c <<'END'
#include <ucontext.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
void body(void) { leaf(); sink++; }
int main(void)
{
	static char stack[1 << 16];
	ucontext_t self, other;

	getcontext(&other);
	other.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	other.uc_link = &self;
	makecontext(&other, body, 0);
	return swapcontext(&self, &other);
}
END
try "Coroutine" 'cc -O2 -static coroutine.c -o t' '^leaf;' 'leaf;body;__start(_)?context;'

# agrees NAME COMMAND...: every sample of a real program has the addresses that libdw finds.
agrees() {
	local name=$1 style
	shift

	sample "$@" > /dev/null 2>&1
	# In code without tables, such as _fini(), libdw's guess by the frame pointer skips a caller.
	for style in cfi libdw; do
		run_perf script -i perf.data -F tid,ip,origin --no-inline --unwind-style=${style} |
			awk '/\[(code|fp)\]$|\[stop: /	{ ended = 1 }
			     /^\t/ && !ended		{ printf " %s", $1 }
			     !NF			{ print ""; ended = 0 }' > ${style}.txt
	done
	# libdw stops where a rule needs rbx, and guesses more freely where there is none.
	paste -d '|' cfi.txt libdw.txt | awk -F '|' '
		$1 == $2				{ same++; next }
		index($1, $2) != 1 && index($2, $1) != 1	{ print; wrong++ }
		END { print same + 0, "of", NR, "are the same"; exit wrong || NR < 50 || same < 0.97 * NR }'
	verdict "As libdw, ${name}" $?
}

agrees "the compiler" sh -c 'for i in 1 2 3 4 5 6 7 8; do cc -O2 -c coroutine.c; done'
mv perf.data input.data
agrees "perf" perf report -i input.data --stdio
agrees "a shell" bash -c 'f() { (($1)) && f $(($1 - 1)); }; for ((i = 0; i < 3000; i++)); do f 4; done; :'

check "The other tests try this style too" grep -qw cfi <<< "${STYLES[*]}"

finish

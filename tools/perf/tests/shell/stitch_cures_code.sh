#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat: the cures for code that cannot be unwound work

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

need_x86_64
need objcopy

cat > main.c <<'END'
#include "burn.h"
void kern(long rounds, long frame);
NOINLINE void top(void) { kern(300000000, 64); sink++; }
int main(void) { top(); return 0; }
END

# Only its caller knows the size of this frame, so reading the instructions is no help.
cat > kern.S <<'END'
#ifdef DEBUG_FRAME
	.cfi_sections .debug_frame
#endif
	.globl	kern
	.type	kern, @function
kern:
#ifdef TABLE
	.cfi_startproc
#endif
	sub	%rsi, %rsp
	movq	$1, (%rsp)
#ifdef TRUE_TABLE
	.cfi_adjust_cfa_offset 64
#endif
1:	dec	%rdi
	jnz	1b
	add	%rsi, %rsp
	ret
#ifdef TABLE
	.cfi_endproc
#endif
	.size	kern, . - kern
	.section .note.GNU-stack, "", @progbits
END

assemble() {
	compile -O2 -fomit-frame-pointer "$@" main.c kern.S -o t
}

assemble
stitched ./t
ails "Assembly without a table" "^no-tables in .*/t kern: Give that code a table: by \.cfi"
objcopy --strip-all t
stitched -N ./t
ails "Stripped assembly" "^no-tables in .*/t .*: Give that code a table: by \.cfi"
assemble -DTABLE -DTRUE_TABLE
stitched ./t
cured

assemble -DTABLE
stitched ./t
ails "A wrong table" "^bad-frame in .*/t kern: .*\.cfi directives"
assemble -DTABLE -DTRUE_TABLE
stitched ./t
cured

assemble -g -fno-asynchronous-unwind-tables -DTABLE -DTRUE_TABLE -DDEBUG_FRAME
objcopy --only-keep-debug t t.debug
objcopy --strip-all --add-gnu-debuglink=t.debug t
mv t.debug away
plain -N --call-graph dwarf ./t
ails "A table in the debug file" "^no-tables in .*/t .*: Install that file's debug package"
mv away t.debug
cured

# The same for a debug file that is installed, and has no table either.
assemble -g -fno-asynchronous-unwind-tables
objcopy --only-keep-debug t t.debug
objcopy --strip-all --add-gnu-debuglink=t.debug t
plain -N --call-graph dwarf ./t
ails "The debug file is there" "^no-tables in .*/t kern: Give that code a table"
rm t.debug

# Frame pointers lead out of the missing library, and may end in libc.
cat > lib.c <<'END'
#include "burn.h"
NOINLINE void kern(void) { volatile char pad[64]; SPIN(100000000); pad[0] = 0; }
END
compile -O2 -fno-omit-frame-pointer -shared -fPIC lib.c -o libkern.so
compile -O2 -fomit-frame-pointer main.c -o t -L. -lkern -Wl,-rpath,"${PWD}"
plain --call-graph dwarf --fp-chain ./t
mkdir -p "root${PWD}"
mv libkern.so "root${PWD}"
mv .debug cache
ails "A missing file" "^missing-file in .*/libkern\.so .*--symfs.*'perf archive'"
run_perf stitch -q -o stitched.data 2> /dev/null
# This is what 'perf archive' would bring.
mv cache .debug
cured
ails "Missing when it was stitched" "^missing-file in .*/libkern\.so .*stitch the original" \
	-i stitched.data
run_perf stitch -q -o stitched.data
cured -i stitched.data

mv .debug cache
ails "A missing file, by --symfs" "^missing-file"
cp t "root${PWD}"
ldd t | grep -o '/[^ ]*' | xargs realpath | xargs cp --parents -t root
cured --symfs root

# Without privileges, a library that is gone cannot be had from its process.
cp "root${PWD}/libkern.so" .
sed 's/top(); return 0;/for (;;) top();/' main.c > forever.c
compile -O2 -fomit-frame-pointer forever.c -o t -L. -lkern -Wl,-rpath,"${PWD}"
powerless=()
[ "$(id -u)" != 0 ] || powerless=(setpriv --bounding-set=-all --inh-caps=-all)
# attach SCRIPT: start the program, run SCRIPT once it is busy, and record it.
attach() {
	"${powerless[@]}" env -i ./t &
	pid=$!
	"${busy_for[@]}" "${pid}" 2
	eval "$1"
	isolated "${powerless[@]}" "${perf}" stitch record -q -e cpu-clock:u -F 999 -p "${pid}" \
		"${busy_for[@]}" "${pid}" 10 2> record.err
	status=$?
	kill "${pid}"
	wait "${pid}" 2> /dev/null
	return "${status}"
}
if attach "cp libkern.so spare.so; rm libkern.so"; then
	ails "Out of the recorder's reach" "^missing-file .*: Record as root, or while that file is in"
	mv spare.so libkern.so
	attach :
	cured
else
	skip_case "Out of the recorder's reach" "cannot record without privileges"
fi

cat > alt.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include "burn.h"
NOINLINE void handler(int sig) { volatile char pad[64]; SPIN(100000000); pad[0] = sig; }
void on_stack(void (*run)(int), void *top);
asm(".type on_stack, @function; on_stack: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16;"
    ".cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register rbp; mov %rsi, %rsp;"
    "call *%rdi; leave; .cfi_def_cfa rsp, 8; ret; .cfi_endproc; .size on_stack, . - on_stack");
NOINLINE void top(void) { on_stack(handler, (char *)malloc(1 << 20) + (1 << 20)); sink++; }
int main(void) { top(); return 0; }
END
compile -O2 -fomit-frame-pointer alt.c -o t
plain --call-graph dwarf ./t
ails "Another stack, plainly" "^other-stack .*'perf stitch record'.* frame pointers"
stitched ./t
ails "Another stack" "^other-stack .*-fno-omit-frame-pointer[^']*$"
compile -O2 -fno-omit-frame-pointer alt.c -o t
stitched ./t
cured

plain --call-graph dwarf ./t
ails "Another stack, with frame pointers" "^other-stack .*: Record with 'perf stitch record'"
stitched ./t
cured

# This switch hides the old frame pointer, so they cannot help.
sed -i 's/mov %rsi, %rsp;/mov (%rbp), %rbx; movq $0, (%rbp); &/; s/leave;/mov %rbx, (%rbp); &/' alt.c
compile -O2 -fno-omit-frame-pointer -ffixed-rbx alt.c -o t
stitched ./t
ails "Frame pointers have been tried" "^other-stack .*: None"

# Inside exec there is nothing to cure, and the kernel has no debug package to blame.
if try_perf stitch record -q -e cpu-clock:k -F 10000 -o perf.data \
	sh -c "$(printf '/bin/true; %.0s' {1..100})" 2> record.err; then
	same "In exec" "$(query "{c['cure'][:4] for c in s['causes'] for p in c['places']
		if 'execve' in p['function'] or 'kernel' in p['dso']} - {'None'}")" "set()"
	check "In exec: there are such samples" \
		[ "$(query "sum(c['cause'] == 'no-user-stack' for c in s['causes'])")" -gt 0 ]
else
	skip_case "In exec" "cannot sample the kernel"
fi

finish

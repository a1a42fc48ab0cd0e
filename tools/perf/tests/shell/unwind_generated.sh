#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind through generated code

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64
STYLES=(cfi)

cat > generated.c <<'END'
#include <string.h>
#include <sys/mman.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void helper(void) { leaf(); sink++; }
NOINLINE void enter(void (*code)(void (*)(void))) { code(helper); sink++; }
int main(void)
{
#ifdef FRAME	/* push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret */
	static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
#else		/* sub $40, %rsp; call *%rdi; add $40, %rsp; ret */
	static const char code[] = "\x48\x83\xec\x28\xff\xd7\x48\x83\xc4\x28\xc3";
#endif
	void *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	enter(memcpy(page, code, sizeof(code)));
	return 0;
}
END
JIT='leaf;helper;\[unknown\];'
try "With a frame pointer" 'cc -O2 -DFRAME generated.c -o t' '^leaf;' "${JIT}enter;main;${START}"
try "Without" 'cc -O2 generated.c -o t' '^leaf;' "${JIT}"
try "Without, and rbp is the caller's" 'cc -O2 -fno-omit-frame-pointer generated.c -o t' '^leaf;' \
	"${JIT}enter;main;${START}"

# enter() might have jumped to other(), whose return address lies in the stub's frame.
cat > stale.c <<'END'
#include <string.h>
#include <sys/mman.h>
#include "burn.h"
static void *stale;
NOINLINE void note(void) { stale = __builtin_return_address(0); }
void (*volatile pointer)(void) = note;
NOINLINE void other(void) { pointer(); sink++; }
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void helper(void) { leaf(); sink++; }
NOINLINE void enter(void (*code)(void (*)(void), void *)) { code(helper, stale); pointer(); }
int main(void)
{
	/* push %rsi; call *%rdi; pop %rsi; ret */
	static const char code[] = "\x56\xff\xd7\x5e\xc3";
	void *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	other();
	enter(memcpy(page, code, sizeof(code)));
	return 0;
}
END
try "Without, and with a stale return address" 'cc -O2 -fno-omit-frame-pointer stale.c -o t' \
	'^leaf;' "${JIT}enter;main;${START}"

cat > frameless.c <<'END'
#include "burn.h"
asm(".text; .type leaf, @function; leaf: mov $150000000, %eax; 1: dec %eax; jnz 1b; ret\n"
    ".size leaf, . - leaf");
void leaf(void);
NOINLINE void caller(void) { leaf(); sink++; }
void (*volatile pointer)(void) = caller;
int main(void) { pointer(); return 0; }
END
try "No rules and no frame" 'cc -O2 -fno-omit-frame-pointer frameless.c -o t' '^leaf;' \
	"leaf;caller;main;${START}"

# Runtimes leave a map in /tmp.
noting_pid=(sh -c 'echo /tmp/perf-$$.map >> maps; exec "$@"' sh)
: > maps
at_exit 'xargs rm -f < maps'

# runtime NAME SELECT STACK COMMAND...
runtime() {
	local name=$1 select=$2 stack=$3
	shift 3

	if ! isolated "${noting_pid[@]}" "$@" > /dev/null 2>&1; then
		skip_case "${name}" "cannot run $1"
		return
	fi
	sample --call-graph dwarf,32768 "${noting_pid[@]}" "$@" > /dev/null
	holds "${name}" "${select}" "${stack}"
}

cat > t.js <<'END'
function leaf(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
for (let i = 0; i < 1500; i++) leaf(100000);
END
runtime "node" 't\.js' ".*;node::Start[^;]*;(main;)?${START}" node --perf-basic-prof t.js

cat > t.py <<'END'
import sys
assert sys.is_stack_trampoline_active()
def leaf(): return sum(i * i for i in range(1000000))
def mid(): return leaf()
mid()
END
runtime "CPython" 'py::leaf' ".*py::leaf:.*;py::mid:.*;py::<module>:.*;_start;" python3 -X perf t.py

printf '%s\n' 'package main' 'var s int' '//go:noinline' \
	'func leaf() { for i := 0; i < 50000000; i++ { s = s*3 + i } }' \
	'var p []byte' 'func main() { leaf(); for i := 0; i < 200000; i++ { p = make([]byte, 4096) } }' > t.go
try "Go" 'GOCACHE=$PWD/go go build -o t t.go' '^main.leaf' \
	'main.leaf;main.main;runtime.main;runtime.goexit[^;]*;'
if [ -e t ]; then
	holds "Go, on the thread's stack" ';runtime.systemstack' '.*;runtime.systemstack[^;]*;'
fi

finish

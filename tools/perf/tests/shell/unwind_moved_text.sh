#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Text that was moved to anonymous memory keeps its names and unwind tables

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

# As node does, this copies whole pages from the middle of the text, from code outside them.
cat > text.c <<'END'
#include <string.h>
#include <sys/mman.h>
#include "burn.h"
#define PAGE 65536
#define MOVED NOINLINE __attribute__((section("moved")))
__attribute__((aligned(PAGE))) MOVED void leaf(void) { SPIN(20000000); }
MOVED void mid(void) { leaf(); sink++; }
MOVED void top(void) { mid(); sink++; }
__attribute__((aligned(PAGE))) MOVED void after(void) {}
void move(void)
{
	static char copy[PAGE];

	memcpy(copy, leaf, PAGE);
	mmap(leaf, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(leaf, copy, PAGE);
	mprotect(leaf, PAGE, PROT_READ | PROT_EXEC);
}
END
cat > main.c <<'END'
#include <stdio.h>
void move(void), top(void);
int main(int argc, char **argv)
{
	move();
	if (argc > 1)
		fclose(fopen(argv[1], "w"));
	do
		top();
	while (argc > 1);
	return 0;
}
END
cc='cc -O1 -fno-toplevel-reorder'
busy='^(leaf|\[unknown\]);'

try "A library" "${cc} -shared -fPIC text.c -o libtext.so; cc main.c ./libtext.so -o t" "${busy}"
try "No PIE" "${cc} -no-pie text.c main.c -o t" "${busy}"
try "A PIE" "${cc} -fPIE -pie text.c main.c -o t" "${busy}"

if [ -e t ]; then
	env -i ./t started &
	at_exit "kill $!"
	for _ in $(seq 300); do
		[ -e started ] || sleep 0.1
	done
	sample -p $! sleep 0.5
	holds "Moved before the recording" "${busy}" "${CHAIN}"
fi

# Other code that is put where a library was before dlclose() is not the library's.
cat > reuse.c <<'END'
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
extern char __start_model[], __stop_model[];
__attribute__((section("model"), used)) static void loop(volatile long *n) { while (--*n); }
int main(void)
{
	void *lib = dlopen("./libtext.so", RTLD_NOW);
	char *code = dlsym(lib, "leaf");
	volatile long n = 100000000;

	dlclose(lib);
	mmap(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, __start_model, __stop_model - __start_model);
	__builtin___clear_cache(code, code + 4096);
	((void (*)(volatile long *))code)(&n);
	return 0;
}
END
if [ -e libtext.so ] && build "After dlclose" 'cc -O2 reuse.c -o t -ldl'; then
	sample ./t
	run_perf script -G -F ip,sym,dso > script.txt
	check "After dlclose: generated code" test "$(grep -c '/tmp/perf-' script.txt)" -ge 10
	same "After dlclose: no false name" "$(grep -cw leaf script.txt)" 0
fi

finish

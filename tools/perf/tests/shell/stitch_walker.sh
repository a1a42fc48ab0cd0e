#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks walked in the kernel are those of dumps (exclusive)

# shellcheck source=lib/walker.sh
. "$(dirname "$0")"/lib/walker.sh

user=(-e cpu-clock:u)

# Each frame is larger than the dump that a walked sample keeps, and full of return addresses.
# Anything else would tell the kernel that its rule is stale, and it would copy the stack.
cat > frames.h <<'END'
#include "burn.h"
#define FRAME(size) void *volatile pad[(size) / sizeof(void *)]; \
	for (unsigned int i = 0; i < (size) / sizeof(void *); i++) pad[i] = __builtin_return_address(0)
END
cat > lib.c <<'END'
#include "frames.h"
static NOINLINE void leaf(void) { FRAME(SIZE); SPIN(20000000); }
void run(void) { FRAME(SIZE); leaf(); sink++; }
END
compile -O2 -shared -fPIC -DSIZE=2048 lib.c -o liba.so
compile -O2 -shared -fPIC -DSIZE=3072 lib.c -o libb.so

# The two have the same code at the same addresses, but for the size of their frames.
cat > reuse.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
	for (int i = 0; i < 16; i++) {
		const char *name = i & 2 ? "./libb.so" : "./liba.so";
		void *lib;

		if (argc > 1) {
			system(i & 2 ? "cat libb.so > libc.tmp" : "cat liba.so > libc.tmp");
			name = "./libc.tmp";
		}
		lib = dlopen(name, RTLD_NOW);
		((void (*)(void))dlsym(lib, "run"))();
		dlclose(lib);
	}
	return 0;
}
END
compile -O2 -w reuse.c -o reuse -ldl
agree_by_rules "dlclose" "${user[@]}" ./reuse
holds "dlclose, whole" '^leaf;' "leaf;run;main;${START}"
agree "A library is overwritten" "${user[@]}" ./reuse overwrite

cat > exec.c <<'END'
#include <unistd.h>
#include "frames.h"
NOINLINE void leaf(void) { FRAME(SIZE); SPIN(30000000); }
NOINLINE void mid(void) { FRAME(SIZE); leaf(); sink++; }
int main(int argc, char **argv) { mid(); return argc > 1 && execv(argv[1], argv + 1); }
END
compile -O2 -no-pie -DSIZE=2048 exec.c -o a
compile -O2 -no-pie -DSIZE=3072 exec.c -o b
agree_by_rules "exec, with samples in the kernel" -e cpu-clock ./a ./b ./a ./b ./a ./b ./a ./b
holds "exec, whole" '^leaf;' "leaf;mid;main;${START}"

cat > signal.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include "frames.h"
NOINLINE void inner(void) { FRAME(2048); SPIN(1000000); }
NOINLINE void handler(int sig) { FRAME(2048); inner(); sink++; }
NOINLINE void leaf(void) { FRAME(2048); SPIN(150000000); }
int main(int argc, char **argv)
{
	stack_t other = { .ss_sp = malloc(65536), .ss_size = 65536 };
	struct sigaction action = { .sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0 };

	sigaltstack(&other, NULL);
	sigaction(SIGVTALRM, &action, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ { 0, 1 }, { 0, 1 } }, NULL);
	leaf();
	return 0;
}
END
compile -O2 signal.c -o signal
agree_by_rules "Signals" "${user[@]}" ./signal
holds "Signals, whole" '^inner;handler;[^;]*;leaf' "inner;handler;[^;]*;leaf;main;${START}"
agree "Signals on another stack" "${user[@]}" ./signal other

# One page gets new code again and again, with and without a frame pointer.
cat > generated.c <<'END'
#include <string.h>
#include <sys/mman.h>
#include "frames.h"
/* push %rbp; mov %rsp, %rbp; sub $0x800, %rsp; 1: dec %rdi; jnz 1b; call *%rsi; leave; ret */
static const char framed[] = "\x55\x48\x89\xe5\x48\x81\xec\0\x08\0\0"
			     "\x48\xff\xcf\x75\xfb\xff\xd6\xc9\xc3";
/* The same loop and call at the same addresses, after sub $0x808, %rsp. */
static const char bare[] = "\x90\x90\x90\x90\x48\x81\xec\x08\x08\0\0"
			   "\x48\xff\xcf\x75\xfb\xff\xd6\x48\x81\xc4\x08\x08\0\0\xc3";
NOINLINE void leaf(void) { FRAME(2048); SPIN(20000000); }
NOINLINE void enter(void *code) { ((void (*)(long, void *))code)(60000000, leaf); sink++; }
int main(void)
{
	char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 8; i++) {
		if (i < 6)
			memcpy(code, framed, sizeof(framed));
		else
			memcpy(code, bare, sizeof(bare));
		enter(code);
	}
	return 0;
}
END
compile -O2 -fno-omit-frame-pointer generated.c -o generated
agree_by_rules "Generated code" "${user[@]}" ./generated

compile -O2 -DSIZE=2048 -fno-asynchronous-unwind-tables exec.c -o t
agree_by_rules "No unwind tables" "${user[@]}" ./t ./t ./t ./t ./t ./t
if build "32 bits" 'cc -m32 -O2 -DSIZE=2048 exec.c -o t; ./t'; then
	agree "32 bits" "${user[@]}" ./t ./t
fi

need_workload_symbols
agree_by_rules "A deep stack" "${user[@]}" "${perf}" test -w stacks deep 8
agree "A second thread" "${user[@]}" "${perf}" test -w stacks thread 4
agree "Short processes" -e cpu-clock sh -c 'for i in $(seq 40); do ls /usr/bin; done'

# While the stitcher is stopped, nothing empties the walker's rings, and pages soon fill them.
walk "${user[@]}" -- \
	sh -c "kill -STOP ${STITCHER}; \"\$@\"; kill -CONT ${STITCHER}" sh "${perf}" test -w stacks deep 8
said "Full rings are named as the cause of a loss" "^Lost [0-9]+ samples.*walker's ring buffers"

finish

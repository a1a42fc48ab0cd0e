#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind at least as far as frame pointers do

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64
with_stop=1

# both NAME SCRIPT STACK [CUT]: build ./t. With the kernel's chain, leaf() has STACK. Without, CUT.
both() {
	build "$1" "$2" || return 0
	run_perf stitch record -q -e cpu-clock:u -F 4000 -o perf.data ./t
	holds "$1" '^leaf;' "$3"
	[ -n "$4" ] || return 0
	sample ./t
	holds "$1, from the dump alone" '^leaf;' "$4"
}

# The chain ends with the first function that keeps no frame pointer, as the C library's may not.
ROOT='([^;]*;){1,3}root'
cc='cc -O2 -fno-omit-frame-pointer -pthread'

cat > segment.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include "burn.h"
void on_stack(void (*)(void), void *top);
asm(".text; .type on_stack, @function; on_stack: .cfi_startproc\n"
#ifdef HIDDEN	/* As OCaml does, this keeps a frame pointer and does not say so. */
    "push %rbp; .cfi_def_cfa_offset 16; mov %rsp, %rbp; mov %rsp, -16(%rsi); lea -16(%rsi), %rsp\n"
    ".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 16\n"
#else
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp\n"
    ".cfi_def_cfa_register rbp; mov %rsi, %rsp\n"
#endif
    "call *%rdi; leave; .cfi_def_cfa rsp, 8; ret; .cfi_endproc; .size on_stack, . - on_stack");
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void grown(void) { leaf(); sink++; }
void *grow(void *unused) { on_stack(grown, (char *)malloc(1 << 20) + (1 << 20)); sink++; return 0; }
int main(void)
{
#ifdef THREAD	/* The segment is mapped a few megabytes below the thread's stack. */
	pthread_t thread;

	pthread_create(&thread, NULL, grow, NULL);
	return pthread_join(thread, NULL);
#else
	void *(*volatile call)(void *) = grow;

	return !!call(NULL);
#endif
}
END
cut='leaf;grown;on_stack;other-stack'
both "A segment" "${cc} segment.c -o t" "leaf;grown;on_stack;grow;main;${ROOT}" "${cut}"
both "A thread's segment" "${cc} -static -DTHREAD segment.c -o t" \
	"leaf;grown;on_stack;grow;${ROOT}" "${cut}"
both "A frame pointer that no rule names" "${cc} -DHIDDEN segment.c -o t" \
	"leaf;grown;on_stack;grow;main;${ROOT}" "${cut}"

cat > large.c <<'END'
#include <alloca.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void large(int size) { *(volatile char *)alloca(size) = 0; leaf(); sink++; }
int main(int argc, char **argv) { large(argc << 21); return 0; }
END
both "A large frame is no other stack" "${cc} large.c -o t" "leaf;large;main;${ROOT}" \
	'leaf;large;dump-end.*'

cat > alternate.c <<'END'
#include <signal.h>
#include <unistd.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
void handler(int sig) { leaf(); _exit(0); }
NOINLINE void victim(void) { leaf(); asm volatile("ud2"); sink++; }
int main(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, 0);
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, 0);
	victim();
	return 0;
}
END
if build "An alternate stack" "${cc} -static alternate.c -o t"; then
	run_perf stitch record -q -e cpu-clock:u -F 4000 -o perf.data ./t
	holds "An alternate stack" '^leaf;handler;' "leaf;handler;__restore_rt;victim;main;${ROOT}"
fi

cat > foreign.c <<'END'
#include <fcntl.h>
#include <sys/mman.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
int main(void)
{
	char *file = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("pe", O_RDONLY), 0);

	((void (*)(void (*)(void)))(file + 2))(leaf);
	return 0;
}
END
# push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret
printf 'MZ\x55\x48\x89\xe5\xff\xd7\xc9\xc3' > pe
stack="leaf;\[unknown\];main;${START}root"
both "Code in a file that is not ELF" 'cc -O2 foreign.c -o t' "${stack}" "${stack}"
check "It is not called missing" [ "$(grep -c 'is missing' stderr.txt)" = 0 ]

cat > scratch.c <<'END'
asm(".text; .type leaf, @function; leaf: .cfi_startproc; mov $100000000, %ecx; 1: dec %ecx\n"
    "jnz 1b; ret; .cfi_endproc; .size leaf, . - leaf\n"
    ".type outer, @function; outer: .cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register rax\n"
    "and $-256, %rsp; call leaf; mov %rax, %rsp; ret; .cfi_endproc; .size outer, . - outer");
void outer(void);
int main(void) { outer(); return 0; }
END
both "A CFA in a scratch register" 'cc -O2 scratch.c -o t' "leaf;outer;main;${START}root"

compile -O0 chain.c -o t
run_perf stitch record -q -e cpu-clock:u -F 4000 --call-graph fp -o perf.data ./t
run_perf script -i perf.data -F ip,sym,origin > out.txt
check "--call-graph fp follows frame pointers" grep -q 'mid \[fp\]' out.txt
same "--call-graph fp takes no dumps" "$(grep -c '\[cfi\]' out.txt)" 0
run_perf stitch record -q -e cpu-clock:u -F 4000 -g -o perf.data ./t
run_perf script -i perf.data -F ip,sym,origin > out.txt
check "A bare -g takes dumps" grep -q 'mid \[cfi\]' out.txt

cat > Copy.java <<'END'
public class Copy {
	static void copy(byte[] a, byte[] b) { System.arraycopy(a, 0, b, 0, a.length); }
	public static void main(String[] args) {
		byte[] a = new byte[1 << 18], b = new byte[1 << 18];
		for (int i = 0; i < 40000; i++)
			copy(a, b);
	}
}
END
if build "Java's stubs" 'javac Copy.java'; then
	run_perf stitch record -q -e cpu-clock:u -F 999 -o perf.data -- \
		sh -c 'echo /tmp/perf-$$.map > map; exec "$@"' sh "$(command -v java)" \
		-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Copy
	at_exit 'xargs rm -f < map'
	holds "Java's stubs" 'arraycopy|Copy::|Copy\.copy' '.*;JavaMain;.*root'
fi

finish

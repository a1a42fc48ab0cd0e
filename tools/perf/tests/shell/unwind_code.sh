#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind code that has no unwind tables

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64
STYLES=(cfi)
with_stop=1
NO_TABLES='-fno-asynchronous-unwind-tables -fno-unwind-tables'

for compiler in 'cc -O2' 'cc -Os -m32' 'cc -O2 -static-pie' 'clang -O2 -fuse-ld=lld'; do
	try "${compiler}" "${compiler} ${NO_TABLES} chain.c -o t" '^leaf;' "${CHAIN}root"
done

cat > assembly.c <<'END'
#include "burn.h"
#define KERNEL(name, enter, leave) void name(void); asm(".text; .type " #name ", @function\n" \
	#name ":" enter "; mov $50000000, %eax; 1: dec %eax; jnz 1b;" leave "; ret\n" \
	".size " #name ", . - " #name)
KERNEL(kern_pushes, "push %rbx; push %r12; sub $40, %rsp", "add $40, %rsp; pop %r12; pop %rbx");
KERNEL(kern_takes_bp, "push %rbp; xor %ebp, %ebp", "pop %rbp");
KERNEL(kern_realigns, "push %rbx; mov %rsp, %rbx; and $-256, %rsp; push $0",
       "mov %rbx, %rsp; pop %rbx");
NOINLINE void mid(void) { kern_pushes(); kern_takes_bp(); kern_realigns(); sink++; }
int main(void) { mid(); return 0; }
END
for flags in -fomit-frame-pointer -fno-omit-frame-pointer; do
	try "Assembly, ${flags}" "cc -O2 ${flags} assembly.c -o t" '^kern_' \
		"kern_[a-z_]*;mid;main;${START}root"
done
run_perf script -i perf.data -F ip,sym,origin | grep -A 1 kern_ > out.txt
same "Its callers are marked" "$(grep -o 'mid .*' out.txt | sort -u)" 'mid [code]'

# At exit, a stub from crtbegin.o calls a library's handlers. A large library's is read apart.
cat > library.c <<'END'
#include <stdlib.h>
#include "burn.h"
asm(".text; .cfi_startproc; .fill 300000, 1, 0x90; .cfi_endproc");
static void leaf(void) { SPIN(20000000); }
void enlist(void) { atexit(leaf); }
END
cat > unloads.c <<'END'
#include <dlfcn.h>
int main(void)
{
	void *library = dlopen("./library.so", RTLD_NOW);

	((void (*)(void))dlsym(library, "enlist"))();
	return !!dlclose(library);
}
END
try "A library's exit stub" 'cc -O2 -shared -fPIC library.c -o library.so; cc unloads.c -ldl -o t' \
	'^leaf;' "leaf;[^;]*;__do_global_dtors_aux;.*;main;${START}root"

cat > libc.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "burn.h"
static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
NOINLINE void *work(void *arg)
{
	int numbers[200];
	char text[64];

	for (int i = 0; i < 200000; i++) {
		numbers[i % 200] = snprintf(text, sizeof(text), "%d %20x", i, i) * i % 211;
		if (i % 200 == 199)
			qsort(numbers, 200, sizeof(*numbers), compare);
	}
	return arg;
}
int main(void)
{
	pthread_t thread;

	work(NULL);
	pthread_create(&thread, NULL, work, NULL);
	return pthread_join(thread, NULL);
}
END
for flags in -static -pie; do
	build "Within musl, ${flags}" "musl-gcc -O2 ${flags} libc.c -o t" || continue
	sample --call-graph dwarf,16384 ./t
	holds "Within musl, ${flags}" . '(.*;)?work[^;]*;(main;[^;]*;_start|[^;]*;[^;]*);root'
done

# Its kernels keep the old stack pointer in rbx, over a frame that they leave mostly untouched.
cat > blas.c <<'END'
#include <cblas.h>
#define N 300
static double a[N * N], b[N * N], c[N * N];
int main(void)
{
	for (int i = 0; i < 300; i++)
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
	return 0;
}
END
if ! grep -qw avx2 /proc/cpuinfo; then
	skip_case "OpenBLAS" "no AVX2"
elif build "OpenBLAS" 'cc -O2 blas.c -o t -lopenblas'; then
	run_perf stitch record -q -e cpu-clock:u -F 999 -o perf.data -- \
		env OPENBLAS_NUM_THREADS=1 OPENBLAS_CORETYPE=Haswell ./t
	# Its frame is large and mostly untouched, so the first dumps end within it.
	holds "OpenBLAS" '^dgemm_kernel[^;]*;([^;]*;|[^d])' \
		"dgemm_kernel[^;]*;dgemm_nn;cblas_dgemm;main;${START}root"
fi

finish

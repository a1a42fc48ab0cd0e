#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind after the code at an address has changed

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

cat > lib.c <<'END'
#include "burn.h"
static NOINLINE void leaf(void) { volatile char pad[SIZE]; pad[0] = 0; SPIN(20000000); }
void run(void) { leaf(); sink++; }
END
cat > reuse.c <<'END'
#include <dlfcn.h>
int main(void)
{
	for (int i = 0; i < 2; i++) {
		void *lib = dlopen(i ? "./libb.so" : "./liba.so", RTLD_NOW);

		((void (*)(void))dlsym(lib, "run"))();
		dlclose(lib);
	}
	return 0;
}
END
try "dlclose" '
	cc -O2 -shared -fPIC -DSIZE=240 lib.c -o liba.so
	cc -O2 -shared -fPIC -DSIZE=600 lib.c -o libb.so
	cc -O2 reuse.c -o t -ldl' '^leaf;' "leaf;run;main;${START}"

cat > twice.c <<'END'
#include <fcntl.h>
#include <sys/mman.h>
#include "burn.h"
extern char __executable_start[];
NOINLINE void leaf(void) { for (volatile int i = 0; i < 30000000; i++); }
int main(int argc, char **argv)
{
	char *copy = mmap(0, 0x2000, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);

	leaf();
	((void (*)(void))(copy + ((char *)leaf - __executable_start)))();
	leaf();
	return 0;
}
END
try "Mapped twice" 'cc -O2 -no-pie twice.c -o t' '^leaf;' "leaf;main;${START}"

sed 's/{ SPIN/{ volatile char pad[300]; pad[0] = 0; SPIN/
     s/top(); return 0/top(); return execl(".\/u", "u", NULL)/
     1i #include <unistd.h>' chain.c > exec.c
try "exec" 'cc -O2 -no-pie chain.c -o u; cc -O2 -no-pie exec.c -o t'

finish

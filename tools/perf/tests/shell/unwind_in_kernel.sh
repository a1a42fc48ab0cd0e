#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind from a stack fault, clone and execve

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64
STYLES=(cfi)
with_stop=1

cat > t.c <<'END'
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <sys/wait.h>
#include "burn.h"
NOINLINE void grow(int depth)
{
	char room[200];

	memset(room, depth, sizeof(room));
	asm volatile("" : : "r"(room) : "memory");
	if (depth)
		grow(depth - 1);
	sink++;
}
void *nothing(void *arg) { return arg; }
int main(int argc, char **argv)
{
	pthread_t thread;

	for (int i = 0; argc > 1 && i < 150; i++) {
		if (!fork()) {
			grow(2000);
			execl(argv[0], argv[0], NULL);
		}
		wait(NULL);
		for (int j = 0; j < 10 && !pthread_create(&thread, NULL, nothing, NULL); j++)
			pthread_join(thread, NULL);
	}
	return 0;
}
END
compile -O2 -static -pthread t.c -o t
try_perf record -q -e cpu-clock:k -F 8000 --call-graph dwarf,2048 --fp-chain -o perf.data ./t loop ||
	skip "cannot sample the kernel"

run_perf script -i perf.data -F tid,ip,sym,origin --no-inline | awk '
	$1 ~ /^ffff/	{ next }
	/^\t\[stop: /	{ sub(/[],].*/, "", $2); printf "%s", $2; next }
	/^\t/		{ printf "%s;", $2; next }
	!NF		{ print "" }' > all.txt

# all_are NAME SELECT STACK
all_are() {
	grep -E "$2" all.txt > some.txt
	check "$1, sampled" [ -s some.txt ]
	same "$1" "$(grep -vxE "$3" some.txt | sort | uniq -c | cut -c 1-200)" ""
}

all_are "A growing stack" '^grow;' \
	"(grow;)+(main;${START}root|(main;([^;]*;){0,2})?dump-end)"
all_are "clone" '^(__GI)?_*clone3?;' "(__GI)?_*clone3?;(([^;]+;)+main;${START})?root"
all_are "execve" '^_*execve;' "_*execve;(execl;main;${START}root|other-stack)"
check "execve, after the stack has gone" grep -qE '^_*execve;other-stack' all.txt
same "No chain of junk" "$(grep -c max-stack all.txt)" 0

finish

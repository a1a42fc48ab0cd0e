# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds one program in four ways: ./with and ./without a build ID, and as
# ./wrong-with and ./wrong-without, in which the same code has other names.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh

need_feature dwarf
need_recording --call-graph dwarf

cat > kept.c <<'END'
#include <stdio.h>
#include <time.h>
#ifndef SHARE
#define SHARE 5
#endif
#define NOINLINE __attribute__((noinline))
static volatile unsigned long sink;
NOINLINE void leaf(void) { for (int i = 0; i < 2000000; i++) sink += i; }
NOINLINE void mid(void) { leaf(); sink++; }
NOINLINE void top(void) { mid(); sink++; }
/* With an argument, it creates that file and runs until it is killed. */
int main(int argc, char **argv)
{
	if (argc > 1)
		fclose(fopen(argv[1], "w"));
	while (argc > 1 || clock() < CLOCKS_PER_SEC / SHARE)
		top();
	return 0;
}
END
compile -O1 -g -Wl,--build-id kept.c -o with
compile -O1 -g -Wl,--build-id=none kept.c -o without
compile -O1 -g -Wl,--build-id -Dleaf=wrong kept.c -o wrong-with
compile -O1 -g -Wl,--build-id=none -Dleaf=wrong kept.c -o wrong-without

# keep [OPTION...] -- COMMAND...: record into an empty cache. Messages go to stderr.txt.
keep() {
	rm -rf .debug
	run_perf stitch record -e cpu-clock:u -F 999 -o perf.data "$@" 2> stderr.txt
}

# count_folded REGEX: the samples in folded.txt whose stack matches.
count_folded() {
	grep -aE -- "$1" folded.txt | awk '{ n += $NF } END { print n + 0 }'
}

# named NAME [LEAF]: most samples have their whole stack and its names, and none has a wrong one.
named() {
	local right

	run_perf stitch fold --no-inline > folded.txt
	right=$(count_folded "^_start;.*main;top;mid;${2:-leaf} ")
	if [ "${right}" -ge 20 ] && { [ -n "${2-}" ] || ! grep -qa wrong folded.txt; }; then
		verdict "$1" 0
	else
		cat stderr.txt folded.txt
		verdict "$1" 1
	fi
}

# await_file FILE: until it exists.
await_file() {
	for _ in $(seq 300); do
		[ -e "$1" ] && return
		sleep 0.1
	done
	fail "$1 did not appear"
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch gives no sample another caller's stack

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols

# hardly_any NAME SELECT FALSE: of the stacks in out.data that match SELECT, 0.5% match FALSE.
hardly_any() {
	local all false

	chains out.data | grep -E "$2" > stacks.txt
	all=$(wc -l < stacks.txt)
	false=$(grep -cE "$3" stacks.txt)
	echo "${false} of ${all} stacks are false."
	check "$1" [ "${all}" -ge 100 -a "${false}" -le $((2 + all / 200)) ]
}

sample perf test -w stacks turns 8
run_perf stitch -q -o out.data
hardly_any "Callers that take turns are left out" '^leaf;' ';(left|right);'

# Only noisy() gets to deep(), but calm() is the caller that work() is mostly seen with.
cat > callers.c <<'END'
#include "burn.h"
static volatile long above, below;
NOINLINE void spin(void) { SPIN(above); }
NOINLINE void deep(int depth)
{
	volatile char pad[400];

	pad[0] = 0;
	SPIN(depth ? 2000 / DEPTH : below);
	if (depth)
		deep(depth - 1);
	sink += pad[0];
}
NOINLINE void fill(void) { SPIN(below / 4); if (below) deep(DEPTH); sink++; }
NOINLINE void work(void) { spin(); fill(); sink++; }
NOINLINE void calm(void) { above = 300000; below = 0; work(); sink++; }
NOINLINE void noisy(void) { above = 0; below = 100000; work(); sink += 2; }
int main(void)
{
	for (int i = 0; i < 1000; i++) {
		calm();
		noisy();
	}
	return 0;
}
END

if build "Two callers" 'cc -O2 -g -DDEPTH=19 callers.c -o t'; then
	sample ./t
	run_perf stitch -q -o out.data
	hardly_any "The commoner caller gets none of the other's time" '^deep;' ';calm;'
	data=out.data holds "The other is found" '^deep;' "(deep;)+fill;work;noisy;main;${START}"
fi

if build "Two callers past 64 KB" 'cc -O2 -g -DDEPTH=157 callers.c -o t'; then
	run_perf stitch record -q -e cpu-clock:u -F 2000 -o out.data ./t
	hardly_any "Nor does it past 64 KB" '^deep;' ';calm;'
fi

finish

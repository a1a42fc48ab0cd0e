#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch gives no sample another caller's stack

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols

# hardly_any NAME SELECT FALSE: of the stacks in out.data that match SELECT, 0.5% match FALSE,
# and as many more as $slack says.
hardly_any() {
	local all false

	chains out.data | grep -E "$2" > stacks.txt
	all=$(wc -l < stacks.txt)
	false=$(grep -cE "$3" stacks.txt)
	echo "${false} of ${all} stacks are false."
	check "$1" [ "${all}" -ge 100 -a "${false}" -le $((${slack:-2} + all / 200)) ]
}

sample perf test -w stacks turns 8
run_perf stitch -q -o out.data
hardly_any "Callers that take turns are left out" '^leaf;' ';(left|right);'

# Only noisy() gets to fill(), but calm() is the caller that work() is mostly seen with.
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
NOINLINE void fill(void) { SPIN(below / 4); deep(DEPTH); sink++; }
NOINLINE void work(void) { spin(); if (below) fill(); sink++; }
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

# big() does all its work so far down that no sample shows it. small() is seen, at any depth.
cat > walk.c <<'END'
#include "burn.h"
NOINLINE void walk(int depth)
{
	volatile char pad[200];

	pad[0] = 0;
	if (depth)
		walk(depth - 1);
	else
		SPIN(200000);
	sink += pad[0];
}
void wrap(void) { walk(70); }
END
cat > main.c <<'END'
#include <stdlib.h>
#include "burn.h"
void walk(int depth), big(void);
NOINLINE void small(void) { volatile char pad[PAD]; pad[0] = 0; walk(rand() % 60); sink += pad[0]; }
int main(void)
{
	for (int i = 0; i < 1000; i++) {
		if (PHASES ? i < 500 : i % 2)
			small();
		else
			big();
	}
	return 0;
}
END

# unseen NAME BIG BUILD: with BIG as the source of big(), no stack of its depth has small().
unseen() {
	printf '#include "burn.h"\nvoid walk(int), wrap(void);\n%s\n' "$2" > big.c
	build "$1" "$3" || return 0
	sample ./t
	run_perf stitch -q -o out.data
	hardly_any "$1" '^walk;' '^(walk;){71}small;'
}

twin='void big(void) { volatile char pad[16]; pad[0] = 0; walk(70); sink += pad[0]; }'
one_file='cc -O2 -DPAD=16 -DPHASES=0 walk.c main.c big.c -o t'
unseen "A twin that passes on the same registers" "${twin}" "${one_file}"
unseen "A twin by way of a tail call" "${twin/walk(70)/wrap()}" "${one_file}"
unseen "Two frames that add up to the caller's" \
	'NOINLINE void inner(void) { walk(70); sink++; } void big(void) { inner(); sink++; }' \
	"${one_file}"
# Nothing finds this rival. Only time tells, and not for the first samples after the change.
slack=80 unseen "A twin in a third file" "${twin}" '
	cc -O2 -shared -fPIC -Wl,-Bsymbolic walk.c -o libwalk.so
	cc -O2 -shared -fPIC big.c -o libbig.so
	cc -O2 -DPAD=16 -DPHASES=1 main.c ./libbig.so ./libwalk.so -o t'

finish

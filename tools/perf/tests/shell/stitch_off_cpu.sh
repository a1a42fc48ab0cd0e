#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record --off-cpu accounts for elapsed time (exclusive)

# shellcheck source=lib/stitch_record.sh
. "$(dirname "$0")"/lib/stitch_record.sh

need_x86_64
need_recording
need taskset

# Each phase prints how long it took. The frame pointer is none of what /proc tells.
cat > waits.c <<'END'
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include "burn.h"
static long now(void)
{
	struct timespec ts;
	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000L + ts.tv_nsec;
}
static char child_stack[65536];
static int child(void *arg) { usleep(300000); return 0; }
static void *rival(void *arg) { SPIN_MS(400); return arg; }
NOINLINE void long_waits(void) { for (int i = 0; i < 2; i++) usleep(200000); sink++; }
NOINLINE void short_waits(void) { for (int i = 0; i < 500; i++) usleep(200); sink++; }
NOINLINE void held(void) { clone(child, child_stack + 65000, CLONE_VFORK | CLONE_VM, 0); sink++; }
NOINLINE void crowded(void) { pthread_t t; pthread_create(&t, 0, rival, 0); SPIN_MS(400); }
NOINLINE void hang(void) { pause(); sink++; }
static void *hanger(void *arg) { hang(); return arg; }
NOINLINE void deep(int n) { volatile char pad[4000]; pad[0] = n; n ? deep(n - 1) : long_waits(); sink++; }
static void *digger(void *arg) { deep(40); deep(50); return arg; }
#define PHASE(f) do { long start = now(); f(); printf(#f " %ld\n", now() - start); } while (0)
int main(int argc, char **argv)
{
	long start = now();
	pthread_t t;

	if (argc > 1 && !strcmp(argv[1], "deep"))
		return pthread_create(&t, 0, digger, 0) ?: pthread_join(t, 0);
	if (argc > 1) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		/* It starts its threads once its input ends. */
		getchar();
		for (int i = atoi(argv[1]); i; i--)
			pthread_create(&t, 0, hanger, 0);
		hang();
	}
	PHASE(long_waits);
	PHASE(short_waits);
	PHASE(held);
	PHASE(crowded);
	printf("main %ld\npid %d\n", now() - start, getpid());
	return 0;
}
END
compile -O1 -fno-omit-frame-pointer -pthread waits.c -o waits
cpu=$(taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/')

took() {
	awk -v key="$1" '$1 == key { print $2 }' took.txt
}

# sum REGEX: of the stacks in wall.txt that match.
sum() {
	grep -aE -- "$1" wall.txt | awk '{ ns += $NF } END { printf "%.0f\n", ns }'
}

# near NAME GOT WANTED LOW HIGH: the last two in percent.
near() {
	echo "$2 ns, of $3"
	check "$1" [ $(($2 * 100 >= $3 * $4 && $2 * 100 <= $3 * $5)) = 1 ]
}

# phases NAME OPTION...
phases() {
	local name=$1
	shift

	run_perf stitch record --off-cpu -o out.data "$@" taskset -c "${cpu}" ./waits \
		> took.txt 2> stderr.txt
	run_perf stitch fold --wall -i out.data --tid "$(took pid)" --comms waits > wall.txt
	near "${name}: long waits" "$(sum '^_start;.*;main;long_waits;')" "$(took long_waits)" 90 102
	near "${name}: the thread's elapsed time" "$(sum .)" "$(took main)" 99 115
	near "${name}: sleeping" "$(sum ';long_waits;.*;\[sleeping\] ')" 400000000 90 150
	near "${name}: blocked" "$(sum ';\[blocked on I/O')" "$(took held)" 80 115
	check "${name}: waiting for a CPU" [ "$(sum ';\[waiting for a CPU\] ')" -gt 100000000 ]
}

# This takes the way of a plain user, whoever runs it.
phases "Without samples of switches" --all-user -e cpu-clock
check "Time without a stack is shown as such" [ "$(sum '^\[truncated\];\[unknown\];')" -gt 0 ]
run_perf stitch stat --wall -i out.data > stat.txt
check "stat says why" grep -q 'Cure: Record as root, for whom' stat.txt

phases "With any CPU event" --all-user -e page-faults -c 1

if try_perf record -q -e cpu-clock:k -o /dev/null true 2> /dev/null; then
	for stacks in dump auto; do
		phases "--stacks=${stacks}" -e cpu-clock --stacks=${stacks}
		near "--stacks=${stacks}: short waits" "$(sum '^_start;.*;main;short_waits;')" \
			"$(took short_waits)" 85 110
		check "--stacks=${stacks}: a preempted thread has its stack" \
			[ "$(sum ';main;crowded;.*;\[waiting for a CPU\] ')" -gt 100000000 ]
	done
fi

run_perf stitch fold -i out.data > wall.txt
same "Waits are not mixed into CPU samples" "$(sum ';\[(sleeping|waiting|blocked)')" 0
run_perf stitch fold -i out.data -e offcpu-time --period > wall.txt
same "-e gives the waits alone" "$(sum ';\[(sleeping|waiting|blocked|off CPU|records)')" "$(sum .)"
same "They are what other commands read" "$(sum .)" \
	"$(run_perf script -i out.data -G -F event,period |
	   awk '/offcpu-time/ { ns += $1 } END { printf "%.0f\n", ns }')"
run_perf stitch fold -i out.data --wall > wall.txt
same "stat adds up the same" \
	"$(run_perf stitch stat -i out.data --wall --json | sed -n 's/^  "samples": \(.*\),/\1/p')" \
	"$(sum .)"

run_perf stitch record --off-cpu --all-user -e cpu-clock -o out.data ./waits deep 2> stderr.txt
run_perf stitch fold --wall -i out.data > wall.txt
near "Each wait under a deep stack is whole" "$(sum '^[^;]*clone.*;digger;.*;long_waits;')" \
	800000000 90 150

# hang THREADS: start a program with so many more, and wait until all sleep.
hang() {
	taskset -c "${cpu}" ./waits "$1" < /dev/null &
	hung=$!
	at_exit "kill ${hung}"
	until [ "$(cat /proc/${hung}/task/*/stat | grep -c ') S ')" = $(($1 + 1)) ]; do sleep 0.01; done
}

hang 200
run_perf stitch record --off-cpu -e cpu-clock:u -o out.data -p ${hung} true 2> stderr.txt
run_perf stitch fold --wall -i out.data > wall.txt
same "Threads that there was no time to look at did not run" "$(sum 'on a CPU')" 0

hang 1
run_perf stitch record --off-cpu -e cpu-clock:u -o part --switch-output=1s -p ${hung} sleep 3.5 \
	2> stderr.txt
for file in $(printf '%s\n' part.* | head -n -1); do
	try_perf stitch fold --wall -i "${file}"
done > wall.txt
check "Waits are written while they last" [ "$(sum ';main;hang;')" -gt 900000000 ]

run_perf stitch record --off-cpu -e cpu-clock:u -o out.data --sample-cpu -p ${hung} sleep 1.3 \
	2> stderr.txt
run_perf stitch fold --wall -i out.data > wall.txt
near "A hung program shows where" "$(sum '^_start;.*;main;hang;.*\[sleeping\] ')" 1300000000 90 300
same "And so does its other thread" "$(sum ';hanger;hang;')" "$(sum ';main;hang;')"
same "It was on its own CPU" "$(run_perf stitch fold --wall -i out.data --cpu "${cpu}")" "$(cat wall.txt)"
refused "Without --wall, the user is told of it" 'use --wall' stitch pprof -i out.data
refused "The waits alone are not elapsed time" 'leave it out' stitch fold --wall -e offcpu-time \
	-i out.data
cp out.data hung.data

end=$(run_perf script -i out.data -G -F time --ns | tail -n 1 | tr -d ' :')
run_perf stitch fold --wall -i out.data --tid ${hung} \
	--time "$(awk -v end="${end}" 'BEGIN { printf "%.6f,%.6f", end - 0.6, end - 0.1 }')" > wall.txt
near "--time takes a part of a wait" "$(sum .)" 500000000 99 101

run_perf stitch record --off-cpu -e cpu-clock:u -o out.data -D 200-500,900-1100 -p ${hung} \
	2> stderr.txt
run_perf stitch fold --wall -i out.data --tid ${hung} > wall.txt
near "Nothing counts while events are disabled" "$(sum .)" 500000000 60 140

run_perf stitch diff --wall hung.data out.data > diff.txt
# From glibc 2.41 on, pause() has a helper make the system call.
check "diff gives a wait to the function that made it" grep -qE ' -.*(pause|syscall_cancel)' \
	<(sed -n 7p diff.txt)

sleep 0.5 | ./waits 1 &
late=$!
at_exit "kill ${late}"
run_perf stitch record --off-cpu -e cpu-clock:u -o out.data -D 1000 -p ${late} sleep 1.5 2> stderr.txt
run_perf stitch fold --wall -i out.data > wall.txt
check "A thread that starts while they are disabled counts" [ "$(sum ';hanger;hang;')" -gt 0 ]

run_perf "${record[@]}" ./busy 50 2> stderr.txt
refused "--wall needs waits" 'has no time off the CPU' stitch fold --wall -i out.data
refused "--off-cpu needs threads to follow" 'follows threads' "${record[@]}" --off-cpu -u 0 true

finish

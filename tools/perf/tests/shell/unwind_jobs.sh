#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwinding on several CPUs changes no output (exclusive)

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need_feature dwarf
need_recording --call-graph dwarf

# with_jobs N ARGUMENT...: perf's output, and then its messages.
with_jobs() {
	printf '[unwind]\njobs = %s\n' "$1" > .perfconfig
	run_perf "${@:2}" 2> stderr.txt
	cat stderr.txt
}

# agree NAME ARGUMENT...
agree() {
	for jobs in 1 2 5; do
		with_jobs "${jobs}" "${@:2}" | grep -av '^# (' > "${jobs}.txt"
	done
	[ -s 1.txt ] && cmp 1.txt 2.txt && cmp 1.txt 5.txt
	verdict "$1" $?
}

# The second program is gone by the time that it is unwound, which perf warns of.
run_perf record -q -N "${ring[@]}" -e cpu-clock:u -F 10000 --call-graph dwarf,2048 -o perf.data -- \
	sh -c 'perf test -w stacks chain 60 & cp /bin/sh gone
	       ./gone -c "i=0; while [ \$i -lt 200000 ]; do i=\$((i + 1)); done"; wait'
rm gone

agree "script" script -F +origin
agree "script with a filter and a limit" script --comms gone --max-stack 3
agree "report" report --stdio

# A scout that gets no CPU in time gives nothing, so hold the session up.
run_perf record -q -N "${ring[@]}" -e cpu-clock:u -F 10000 --call-graph dwarf,2048 -o perf.data -- \
	perf test -w stacks chain 60
with_jobs 2 script -v -F ip | { sleep 2; grep -E '^Scouts: [1-9]'; }
verdict "Scouts give stacks" $?

finish

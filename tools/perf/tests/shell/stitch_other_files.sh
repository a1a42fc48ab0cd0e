#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch keeps what other kinds of recording hold

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording --call-graph dwarf
need_feature dwarf-unwind
need_workload_symbols

# A copy, so that it can be moved away.
mkdir bin
cp "$perf" bin/program
workload=(-- "$scratch/bin/program" test -w stacks chain 5)
dwarf=("${ring[@]}" -F 500 --call-graph dwarf)

stitch() {
	run_perf stitch -i "$1" -o out.data "${@:2}" 2>err || fail "stitching $1: $(cat err)"
}

# Every sample in the workload's loop must reach main(). $1: what is tested
expect_whole() {
	run_perf script -i out.data -F ip,sym "${@:2}" 2>/dev/null | awk -v RS= '
		/ leaf\n/ { all++; whole += /\n[^\n]* main\n/ }
		END { exit !(all >= 10 && whole == all) }' || fail "$1: stacks are not whole"
}

# $1: a recording, $2: the fields that stitching must leave as they are
expect_same() {
	run_perf script -i "$1" -G --ns -F "$2" >before 2>/dev/null
	run_perf script -i out.data -G --ns -F "$2" >after 2>err
	[ -s before ] || fail "$1: no samples"
	cmp -s before after || fail "$1: $2 differ: $(diff before after | head -4)"
	! grep WARNING err || fail "$1: the output is damaged"
}

survives() {
	stitch "$1"
	expect_same "$1" comm,pid,tid,time,period,event,ip
	expect_whole "$1"
}

run_perf record -q -e cpu-clock:u "${dwarf[@]}" -o plain.data "${workload[@]}"
survives plain.data

run_perf record -q -e cpu-clock:u "${dwarf[@]}" --threads -o threads.data "${workload[@]}"
survives threads.data

run_perf record -q -e cpu-clock:u,task-clock:u "${dwarf[@]}" -o several.data "${workload[@]}"
survives several.data

run_perf record -q -e cpu-clock/call-graph=dwarf/u -e page-faults/call-graph=no,period=1/u -F 500 \
	-o mixed.data "${workload[@]}"
survives mixed.data

run_perf record -q -e '{cpu-clock:u,task-clock:u,page-faults:u}:S' "${dwarf[@]}" -o group.data "${workload[@]}"
survives group.data
[ "$(run_perf evlist -g -i out.data)" = "$(run_perf evlist -g -i group.data)" ] || fail "the group is lost"

if try_perf record -q -e sched:sched_process_exec -o trace.data -- true 2>/dev/null; then
	run_perf record -q -e cpu-clock:u,sched:sched_process_exec "${dwarf[@]}" -o trace.data "${workload[@]}"
	survives trace.data
	expect_same trace.data trace:event,trace
	grep -q "filename=$scratch/bin/program" after || fail "the tracepoint has no fields"
	run_perf stitch -q -i trace.data -o - >out.data || fail "tracepoints to a pipe"
	expect_same trace.data trace:event,trace
fi

# Damage in the input is told of, and is not passed on.
# With a ring for each CPU, the maps may come last in the file, and be cut off.
run_perf record -q -e cpu-clock:u --per-thread -T "${dwarf[@]}" -o whole.data "${workload[@]}"
size=$(($(perf_file ends whole.data | tail -3 | head -1) + 100))
head -c $size whole.data >cut.data
survives cut.data
perf_file kill cut.data $size
stitch cut.data
grep -q WARNING err || fail "no warning of a killed recording"
expect_same cut.data tid,time,ip

# A full disk leaves the old output, and no other file.
mkdir full
echo old >full/out.data
(ulimit -f 4; try_perf stitch -i plain.data -o full/out.data) 2>err && fail "exit status 0 when full"
grep -q 'full/out.data' err || fail "a full disk: $(cat err)"
[ "$(cat full/*)" = old ] || fail "a full disk leaves $(ls full)"
try_perf stitch -i plain.data -o - >/dev/full 2>err && fail "exit status 0 on /dev/full"

# On another machine the program comes from an archive, or from --symfs.
stitch plain.data
archives=()
if command -v bzip2 >/dev/null; then
	for file in plain.data out.data; do
		run_perf archive $file >/dev/null 2>err || fail "perf archive $file: $(cat err)"
		archives+=("$file.tar.bz2")
	done
fi
mkdir -p "root$scratch"
mv bin "root$scratch"
rm -rf .debug

stitch plain.data --symfs root
expect_whole --symfs --symfs root

for archive in "${archives[@]}"; do
	rm -rf .debug
	mkdir .debug
	tar -xf "$archive" -C .debug
	[ "$archive" = out.data.tar.bz2 ] || stitch plain.data
	expect_whole "$archive"
done

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read every complete sample of a file that is cut short or has stray bytes

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording

workload=(perf test -w noploop 0.2)

# $1: file, $2: its complete samples, $3: what was done to it
expect() {
	local found

	found=$(count_samples "$1")
	[ "$found" = "$2" ] || fail "$3: $found samples, not $2: $(cat err)"
	grep -q WARNING err || fail "$3: no warning"
	run_perf report --stdio -i "$1" >out 2>err || fail "$3: perf report: $(cat err)"
	[ "$2" = 0 ] || grep -q '^# Samples' out || fail "$3: no report"
}

# $1: file, $2: size
samples_within() {
	perf_file ends "$1" | awk -v size="$2" '$1 <= size { n++ } END { print n + 0 }'
}

# Cuts $1 in a record's header, in its body, and a byte short of its end.
cut_in_data() {
	local middle size complete

	middle=$(perf_file ends "$1" | sed -n 20p)
	[ -n "$middle" ] || skip "too few samples"
	for size in $((middle + 3)) $((middle + 12)) $((middle - 1)); do
		complete=$(samples_within "$1" $size)
		head -c $size "$1" >cut.data
		expect cut.data "$complete" "$1 cut at $size"
		if [ "$1" = pipe.data ]; then
			[ "$(count_samples - <cut.data)" = "$complete" ] || fail "stdin at $size"
		else
			perf_file kill cut.data $size
			expect cut.data "$complete" "$1 killed at $size"
		fi
	done
}

# Takes none of the samples of $1, only what follows them.
damage_after_data() {
	local all end size

	all=$(count_samples "$1")
	# A busy machine loses samples, which is no damage.
	grep -qvE '^(Warning:|Processed .* lost .*|Check IO/CPU overload!|)$' err &&
		fail "$1 is whole, yet: $(cat err)"
	{ cat "$1"; echo "[ perf record: Woken up 1 times to write data ]"; } >cut.data
	expect cut.data "$all" "$1 with text after it"
	{ cat "$1"; head -c 100000 /dev/zero; } >cut.data
	expect cut.data "$all" "$1 with zeros after it"

	read -r _ end < <(perf_file data "$1")
	[ "$end" -lt "$(wc -c <"$1")" ] || return 0
	for size in "$end" $((end + 20)) $((end + 1000)) $(($(wc -c <"$1") - 1)); do
		head -c "$size" "$1" >cut.data
		expect cut.data "$all" "$1 cut in its features at $size"
	done
	perf_file kill cut.data "$end"
	expect cut.data "$all" "$1 killed at its end"
}

run_perf record -q -e cpu-clock:u -o file.data -- "${workload[@]}"
run_perf record -q -e cpu-clock:u -o - -- "${workload[@]}" >pipe.data
for file in file.data pipe.data; do
	cut_in_data $file
	damage_after_data $file
done

# In the middle of a pipe: a record of an unknown type, and then one without a size.
middle=$(perf_file ends pipe.data | sed -n 20p)
{
	head -c "$middle" pipe.data
	printf '\0\0\1\0\0\0\10\0'
	tail -c +$((middle + 1)) pipe.data
} >cut.data
[ "$(count_samples cut.data)" = "$(count_samples pipe.data)" ] || fail "unknown record"
{
	head -c "$middle" pipe.data
	printf '\11\0\0\0\0\0\0\0'
	seq 20000
} >cut.data
! try_perf script -i cut.data >out 2>err || fail "damage in the middle of a pipe is no error"

read -r start _ < <(perf_file data file.data)
head -c "$start" file.data >cut.data
expect cut.data 0 "cut before any record"

if has_feature zstd; then
	# A small ring makes many compressed records.
	run_perf record -q -e cpu-clock:u -z -m 1 -o zstd.data -- "${workload[@]}"
	damage_after_data zstd.data
	read -r _ end < <(perf_file data zstd.data)
	head -c $((end - 20)) zstd.data >cut.data
	found=$(count_samples cut.data)
	[ "$found" -gt $(($(count_samples zstd.data) / 2)) ] || fail "-z cut in its data: $found"
	run_perf inject -i cut.data -o injected.data 2>err
	[ "$(count_samples injected.data)" = "$found" ] || fail "-z cut, then injected"
fi

run_perf record -q -e cpu-clock:u --threads -o threads.data -- "${workload[@]}"
all=$(count_samples threads.data)
for file in threads.data/data.*; do
	echo stray >>"$file"
done
expect threads.data "$all" "--threads with stray bytes"
read -r _ end < <(perf_file data threads.data/data)
perf_file kill threads.data/data "$end"
expect threads.data "$all" "--threads killed"

if try_perf record -q -e sched:sched_process_exec -o tracepoint.data -- true 2>/dev/null; then
	damage_after_data tracepoint.data
fi

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read a compressed directory without holding all of it in memory (exclusive)

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_feature zstd
need_recording
# One task is busy all along, while others come and go.
run_perf record -q "${ring[@]}" -e cpu-clock:u -F 4000 --threads -z --call-graph dwarf,32768 \
	-o perf.data -- sh -c 'perf test -w noploop 2 & for i in 1 2 3; do
				perf test -w stacks chain 60; done; wait'
samples=$(run_perf script -G -F time --ns | tee times | wc -l)
[ "$samples" -ge 4000 ] || skip "too few samples"

check "The samples are in order" sort -cn times
same "None is left out" "$(run_perf report --stats | awk '/SAMPLE/ { print $3; exit }')" "${samples}"

idle=$(peak_kb perf evlist)
peak=$(peak_kb perf script -G -F tid)
check "$peak KB for $samples samples of 32 KB" [ $((peak - idle)) -lt $((samples * 32 / 2)) ]

# Such rings hold their newest sample first.
run_perf record -q -e cpu-clock:u -F 4000 --threads --overwrite -o backward.data -- \
	perf test -w noploop 0.5
run_perf script -i backward.data -F time --ns > backward.txt
check "Those of --overwrite are in order" sort -cn backward.txt

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read a compressed file without holding all of it in memory (exclusive)

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_feature zstd
need_recording
run_perf record -q "${ring[@]}" -e cpu-clock:u -F 4000 -z --call-graph dwarf,32768 -o perf.data -- \
	perf test -w stacks chain 60
samples=$(count_samples perf.data)
[ "$samples" -ge 1000 ] || skip "too few samples"

idle=$(peak_kb perf evlist)
peak=$(peak_kb perf script -G -F tid)
[ $((peak - idle)) -lt $((samples * 32 / 2)) ] || fail "$peak KB for $samples samples of 32 KB"

# A buffer that is reused too early would mangle the samples that wait in it.
run_perf script -G -F time --ns >in-order
sort -cu in-order || fail "samples are repeated or out of order"

finish

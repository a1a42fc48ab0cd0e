#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read a compressed file whose blocks span records

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording
need_feature zstd

run_perf record -q -e cpu-clock:u -F 500 -z --call-graph dwarf,60000 -o perf.data -- \
	perf test -w stacks noise
[ "$(count_samples perf.data)" -ge 5 ] || fail "$(cat err)"

finish

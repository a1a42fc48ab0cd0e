#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf inject --convert-callchain loses nothing

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols
workload=(perf test -w stacks thread)
stack='leaf;(down;){200}thread;[^;]*;[^;]*;'
data=out.data

sample "${workload[@]}"
for style in "${STYLES[@]}"; do
	run_perf inject --convert-callchain --unwind-style="${style}" -i perf.data -o out.data
	holds "A thread 200 frames deep, ${style}" '^leaf;' "${stack}"
done
check "No dumps are left" [ "$(run_perf evlist -v -i out.data | grep -c STACK_USER)" = 0 ]

rm out.data
run_perf inject --convert-callchain -i - < <(sample -o - "${workload[@]}") > out.data
holds "Pipes" '^leaf;' "${stack}"

run_perf inject --convert-callchain -b -i perf.data -o out.data
holds "With build IDs" '^leaf;' "${stack}"

if has_feature zstd; then
	sample -z "${workload[@]}"
	run_perf inject --convert-callchain -i perf.data -o out.data
	holds "Compressed" '^leaf;' "${stack}"
fi

run_perf record -q -e cpu-clock:u -o perf.data "${workload[@]}"
refused "No dumps" 'requires DWARF' inject --convert-callchain -i perf.data -o out.data

finish

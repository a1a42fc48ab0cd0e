#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Join cut stacks with --stitch (exclusive)

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols
sample perf test -w stacks deep

holds "Cut without" '^bottom;' 'bottom;(deep..;){4,8}'
for style in "${STYLES[@]}"; do
	holds "perf script, ${style}" '^bottom;' "${DEEP}" --stitch --unwind-style="${style}"
done

run_perf report -i perf.data --stitch --stdio --children -g none -s sym > report.txt
check "perf report" awk '$NF ~ /^(deep..|bottom)$/ { workload += $2 } $NF == "stacks" { below = $1 + 0 }
	END { exit !workload || below < 0.95 * workload }' report.txt

sample -o - perf test -w stacks deep > pipe.data
data=- holds "From a pipe" '^bottom;' "${DEEP}" --stitch < pipe.data

env -i "${perf}" test -w stacks deep 100000 &
pid=$!
at_exit "kill ${pid}"
# Stacks stay cut until the program has come up for the first time, which then counts less and less.
main_share() {
	(sleep 6; echo q) | run_perf top -p "${pid}" -e cpu-clock:u -F 2000 -d 1 --stdio --children -s sym \
		-E 100 --call-graph dwarf --stitch |
		awk '/\] main$/ { share = $1 } END { print int(share) }'
}
share=$(main_share)
check "perf top has ${share}% under main" [ "${share}" -ge 80 ]

finish

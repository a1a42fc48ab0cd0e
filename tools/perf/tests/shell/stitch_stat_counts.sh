#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat: a recording, its stitched copy and the summary agree

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

need_workload_symbols

# Some stacks are whole, some are joined, and some stay cut, contested or not.
WORK=(sh -c 'for shape in chain deep large turns; do perf test -w stacks $shape; done')

# agree NAME OPTION...
agree() {
	local name=$1 summary
	shift

	if ! try_perf record -q -F 999 "$@" -o perf.data "${WORK[@]}" 2> record.err; then
		skip_case "${name}" "cannot record with $*"
		return
	fi
	summary=$(run_perf stitch -o out.data 2>&1 |
		sed -nE 's/^Whole stacks: [0-9]+ of ([0-9]+) .* before, ([0-9]+) .*/(\1, \2)/p')
	same "${name}: the summary" "${summary}" "$(query "s['samples'], s['whole']" -i out.data)"
	same "${name}: the copy" "$(query s -i out.data)" "$(query s)"
	check "${name}: some are cut" [ "$(whole_percent)" -lt 100 ]
}

agree "One event" -e cpu-clock:u --call-graph dwarf
agree "Kernel samples" -e cpu-clock --call-graph dwarf
agree "Other call graphs" -e cpu-clock/call-graph=dwarf/u -e task-clock/call-graph=fp/u \
	-e cpu-clock/call-graph=no,name=flat/u
agree "A group" -e '{cpu-clock:u,task-clock:u,page-faults:u}:S' --call-graph dwarf

summary=$(run_perf stitch record -e cpu-clock:u -e task-clock/call-graph=no/u -F 999 "${WORK[@]}" \
	2>&1 | sed -nE 's/^Whole stacks: [0-9]+ of ([0-9]+) .* before, ([0-9]+) .*/(\1, \2)/p')
same "The recorder's summary" "${summary}" "$(query "s['samples'], s['whole']")"
matches "The header has the command line" "$(run_perf report --header-only)" \
	"^# cmdline : .* stitch record .*-F 999"

finish

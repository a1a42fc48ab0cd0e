#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top: Children of a function with no time of its own (exclusive)

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need_feature dwarf
need_recording --call-graph dwarf
need_workload_symbols

env -i "${perf}" test -w stacks chain 100000 &
pid=$!
at_exit "kill ${pid}"

# All time is in leaf(), under mid(). The fault shows from the second screen on.
(sleep 5; echo q) |
	run_perf top -p "${pid}" -e cpu-clock:u -d 1 --stdio --children -s sym -E 100 \
		--call-graph dwarf | awk '/\] mid$/ { print int($1) }' > shares.txt

[ "$(wc -l < shares.txt)" -ge 2 ] || skip "perf top was too slow to start"
check "The caller has $(xargs < shares.txt)%" [ "$(tail -n 1 shares.txt)" -ge 90 ]

finish

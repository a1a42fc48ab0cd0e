#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top: Children of a function with no time of its own (exclusive)

set -e -o pipefail

perf=$(realpath "$(command -v perf)")
"${perf}" check feature -q dwarf || exit 2
env -i "${perf}" record -q -N -e cpu-clock:u --call-graph dwarf -o /dev/null true || exit 2

env -i "${perf}" test -w noploop 60 &
pid=$!
trap 'kill ${pid}' EXIT

# All time is in noploop(), under main(). The fault shows from the second screen on.
shares=$( (sleep 5; echo q) |
	env -i "${perf}" top -p "${pid}" -e cpu-clock:u -d 1 --stdio --children -s sym -E 100 \
		--call-graph dwarf | awk '/\] main$/ { print int($1) }')

echo "Shares of main(): ${shares//$'\n'/ }"
# perf may have no symbols, or have been too slow to start.
[ "$(wc -l <<< "${shares}")" -ge 2 ] || exit 2
[ "$(tail -n 1 <<< "${shares}")" -ge 90 ]

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch chooses samples alike in each subcommand

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

# The samples are a nanosecond apart, from 1.000000002.
make_stacks <<'END'
3 root main early
thread 1 worker
5 root start work
thread 2 worker
7 root start rest
END

# How many samples fold, stat, flame, pprof and diff each take.
counts() {
	{
		run_perf stitch fold "$@" | awk '{ n += $NF } END { print n }'
		run_perf stitch stat "$@" | awk 'NR == 1 { print $3 }'
		run_perf stitch flame "$@" 2>&1 | awk '{ print $3 }'
		run_perf stitch pprof "$@" 2>&1 | awk '/^Wrote/ { print $3 }'
		run_perf stitch diff "$@" perf.data perf.data | awk '/^After/ { print $7 }'
	} | uniq -c | xargs
}

same "all" "$(counts)" "5 15"
same "--pid" "$(counts --pid $$)" "5 15"
same "--tid" "$(counts --tid $$,$(($$ + 2)))" "5 10"
same "--comms" "$(counts --comms worker)" "5 12"
same "--time" "$(counts --time 1.000000003,1.000000007)" "5 4"
same "two at once" "$(counts --comms worker --time ,1.000000007)" "5 2"

for command in fold stat flame pprof; do
	refused "${command} with nothing left" "No sample .* is left" stitch "${command}" --comms none
	refused "${command} with two inputs" "perf stitch diff" stitch "${command}" -i a -i b
done
refused "--cpu where samples have none" "--sample-cpu" stitch fold --cpu 0

need taskset
need_recording --sample-cpu
cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
run_perf record -q -e cpu-clock:u --sample-cpu -g -o perf.data -- \
	taskset -c "${cpu}" perf test -w noploop 1
taken=$(run_perf script -F cpu -G --cpu "${cpu}" | wc -l)
same "--cpu" "$(counts --cpu "${cpu}")" "5 ${taken}"

finish

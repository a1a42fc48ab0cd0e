#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --fp-chain

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need_feature dwarf-unwind
need_workload_symbols
need_recording --call-graph dwarf

# The number of samples that have a user space part in the kernel's callchain.
user_chains() {
	run_perf record -q -N -e cpu-clock:u -F 1000 --call-graph dwarf,512 "$@" -o perf.data -- \
		perf test -w stacks chain
	run_perf script -D -i perf.data 2> /dev/null | grep -c ': fffffffffffffe00'
}

same "No chain by default" "$(user_chains)" 0
same "None with --kernel-callchains" "$(user_chains --fp-chain --kernel-callchains)" 0
check "--fp-chain" [ "$(user_chains --fp-chain)" -gt 0 ]

run_perf script -i perf.data -F ip,sym --no-inline | awk -v RS= '
	{ n = gsub(/ leaf\n/, ""); seen += n; twice += n > 1 }
	END { exit !(seen && !twice) }'
verdict "The two chains are not shown end to end" $?

finish

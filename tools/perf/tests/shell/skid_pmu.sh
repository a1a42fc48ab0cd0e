#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Skid repair with the real PMU (exclusive)

# shellcheck source=lib/pmusim.sh
. "$(dirname "$0")/lib/pmusim.sh"

# AMD's precise events cannot exclude the kernel on every model.
for event in cycles:upp cycles:pp ""; do
	[ -n "${event}" ] || skip "no precise event can be opened"
	try_perf record -q -e "${event}" -o probe.data true 2> /dev/null &&
		! run_perf evlist -i probe.data | grep -Eq '(cpu|task)-clock' && break
done

# judge [OPTION...]: of the samples in the program's own functions, most must reach
# _start, and hardly any may name a caller that the source does not have.
judge() {
	run_perf record -q -e "${event}" -F 2000 -o pmu.data "$@" ./calls 100000 || return
	run_perf script -i pmu.data -F ip,sym,origin --no-inline | awk -v RS= -F '\n' '
		BEGIN {
			callers["no_frame"] = "small_frame|saves_regs|recurse|indirect|compare"
			callers["small_frame"] = "medium_frame|saves_regs|indirect"
			callers["medium_frame"] = "large_frame|saves_regs|indirect"
			callers["indirect"] = "shuffle_and_sort"
		}
		{ split($1, top, " ") }
		top[2] in callers {
			n++
			whole += $NF ~ / _start( |$)/
			bad += $1 !~ /precise/ && NF > 1 && $2 !~ " (" callers[top[2]] ")( |$)"
		}
		END {
			print n + 0 " samples, " whole + 0 " whole, " bad + 0 " with a false caller"
			exit !(n >= 50 && whole >= 0.95 * n && bad <= 0.03 * n)
		}'
}

pmusim_program calls
check "a dump alone" judge --call-graph dwarf
check "with the interrupt's IP" judge --call-graph dwarf --fp-chain
finish

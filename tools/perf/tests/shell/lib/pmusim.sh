# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds programs and records them under the simulated PMU.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh
# shellcheck source=pmusim_programs.sh
. "${lib}/pmusim_programs.sh"

need_x86_64
need python3
need_feature libdw-dwarf-unwind

# pmusim_program NAME [CFLAGS...]: build ./NAME from pmusim_programs.sh.
pmusim_program() {
	"source_of_$1" > "$1.c"
	compile -O2 -g -Wl,-z,now "${@:2}" "$1.c" -o "$1" -lm
}

# simulate NAME OPTION... PROGRAM: write NAME.data and NAME.txt.
simulate() {
	try_perf test -w pmusim -- -o "$1.data" -t "$1.txt" "${@:2}" 2> simulate.log && return
	grep -q ptrace simulate.log && skip "ptrace is not allowed"
	fail "simulating $1: $(cat simulate.log)"
}

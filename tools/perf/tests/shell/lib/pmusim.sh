# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds programs and records them under the simulated PMU.
# Sourcing this moves into a scratch directory, or skips the test.

lib=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=pmusim_programs.sh
. "${lib}/pmusim_programs.sh"

skip() {
	echo "Skipped: $1"
	exit 2
}

[ "$(uname -m)" = x86_64 ] || skip "the programs are for x86-64"
command -v cc > /dev/null || skip "no C compiler"
command -v python3 > /dev/null || skip "no python3"
perf check feature -q libdw-dwarf-unwind || skip "perf was built without libdw"

perf=$(realpath "$(command -v perf)")
work=$(mktemp -d /tmp/__perf_test.pmusim.XXXXXX)
trap 'rm -rf "${work}"' EXIT
trap 'exit 1' TERM INT
cd "${work}" || exit 1

failed=0

run_perf() {
	env -i PATH="${PATH}" HOME="${work}" "${perf}" "$@"
}

# build NAME [CFLAGS...]
build() {
	"source_of_$1" > "$1.c"
	cc -O2 -g -Wl,-z,now "${@:2}" "$1.c" -o "$1" -lm || exit 1
}

# simulate NAME OPTION... PROGRAM: write NAME.data and NAME.txt.
simulate() {
	run_perf test -w pmusim -- -o "$1.data" -t "$1.txt" "${@:2}" 2> simulate.log && return
	grep -q ptrace simulate.log && skip "ptrace is not allowed"
	cat simulate.log
	exit 1
}

# check NAME COMMAND...
check() {
	if "${@:2}"; then
		echo "ok: $1"
	else
		echo "FAILED: $1"
		failed=1
	fi
}

finish() {
	exit "${failed}"
}

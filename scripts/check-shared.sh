#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-shared.sh PERF SHARED: the checks on material that is not in the repository:
# the programs of SHARED/cases, and the public recordings of SHARED/recordings.
# shellcheck disable=SC2317 # the readers are called by name
set -uo pipefail

perf=$(realpath "$1")
shared=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
export HOME=$scratch
status=0

scripted() {
	"$perf" script -f -i "$1" --no-itrace -G -F tid | wc -l
}

stitched() {
	"$perf" stitch -f -i "$1" -o "$scratch/out.data" >&2 && scripted "$scratch/out.data"
}

counted() {
	"$perf" stitch stat -f --json -i "$1" |
		python3 -c 'import json, sys; print(json.load(sys.stdin)["samples"])'
}

folded() {
	"$perf" stitch fold -f -i "$1" | awk '{ sum += $NF } END { print sum + 0 }'
}

reported() {
	"$perf" report -f -i "$1" --no-itrace --stdio 2>&1 >"$scratch/report" |
		{ ! grep -i 'failed to process' >&2; } && grep -q '^# Samples' "$scratch/report" &&
		scripted "$1"
}

while IFS=$'\t' read -r name _ _ _ _ _ _ _ samples; do
	verdict=ok
	for reader in reported stitched counted folded; do
		if ! found=$("$reader" "$shared/recordings/$name.data" 2>"$scratch/log" </dev/null) ||
		   [ "$found" != "$samples" ]; then
			echo "     $reader ${found:-none} of $samples samples: $(tail -3 "$scratch/log")"
			verdict=FAIL status=1
		fi
	done
	printf '%-4s %s\n' $verdict "$name"
done < <(tail -n +2 "$shared/recordings/SOURCES.tsv")

cases() {
	echo "cases/check $*"
	"$shared/cases/check" "$perf" "$@" || status=1
}

cases unwind inline jit
cases unwind -- --unwind-style=libdw
# Debian's libunwind cannot do these three.
# shellcheck disable=SC2046 # one case a word
cases $(awk '$1 == "unwind" && $2 !~ /^(i386|static|debug-frame)$/ { print $2 }' \
	"$shared/cases/cases.tsv") -- --unwind-style=libunwind
exit $status

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# matrix.sh [MAKE-ARGUMENT...]: build perf with each compiler, and without each
# optional library. The arguments must give a build that has them all.
set -uo pipefail

# name, then the features that it must lack, then what makes it so
configurations='
neither		dwarf,libunwind			NO_LIBDW=1 LIBUNWIND=
no-libdw	dwarf				NO_LIBDW=1
no-libbpf	bpf,bpf_skeletons		NO_LIBBPF=1
no-clang	bpf_skeletons			CLANG=no-such-clang
no-slang	libslang,libdeflate		NO_SLANG=1 NO_LIBDEFLATE=1
no-libunwind	libunwind			LIBUNWIND=
clang		-				CC=clang CXX=clang++
gcc		-				CC=gcc
'

# $1: perf, $2: features
lacks() {
	local feature

	[ "$2" != - ] || return 0
	for feature in ${2//,/ }; do
		! "$1" check -q feature "$feature" || { echo "$feature is still on"; return 1; }
	done
}

status=0
mkdir -p build/matrix
while read -r name absent arguments; do
	[ -n "$name" ] || continue
	output=$PWD/build/matrix/$name
	# shellcheck disable=SC2086 # several arguments
	if { scripts/build.sh "$PWD/build/linux" "$output" "$@" $arguments "$output/perf" &&
	     lacks "$output/perf" "$absent"; } >"$output.log" 2>&1 </dev/null; then
		echo "ok   $name"
	else
		echo "FAIL $name"
		grep -E -m10 'error|undefined|No rule' "$output.log" || tail "$output.log"
		status=1
	fi
done <<<"$configurations"
exit $status

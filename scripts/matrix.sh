#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# matrix.sh [MAKE-ARGUMENT...]: build perf with each compiler, and without each
# optional library, and see that it says what it lacks. The arguments must give
# a build that has them all.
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

# says REGEX PERF ARGUMENT...: in the folder of a recording whose stacks are cut.
says() {
	local said

	said=$(cd build/matrix && env -i "${@:2}" 2>&1 >/dev/null)
	grep -qE "$1" <<<"$said" || { echo "error: '${*:3}' does not say /$1/"; return 1; }
}

# $1: perf, $2: a feature that it lacks
admits() {
	local record=(record -N -e cpu-clock:u -o perf.data)
	local deep=(--call-graph dwarf "$1" test -w stacks deep)

	case $2 in
	dwarf)
		says 'Captured and wrote' "$1" "${record[@]}" "${deep[@]}" &&
			says libdw "$1" stitch -f -i perf.data &&
			says libdw "$1" script --unwind-style=cfi -i perf.data ;;
	libunwind)
		says 'Captured and wrote' "$1" "${record[@]}" "${deep[@]}" &&
			says libunwind "$1" script --unwind-style=libunwind -i perf.data ;;
	bpf_skeletons)
		says 'built without BPF' "$1" stitch "${record[@]}" --stacks=bpf /bin/true ;;
	libslang)
		says 'unknown option .tui' "$1" report --tui ;;
	esac
}

# $1: perf, $2: features
lacks() {
	local feature

	[ "$2" != - ] || return 0
	for feature in ${2//,/ }; do
		! "$1" check -q feature "$feature" || { echo "$feature is still on"; return 1; }
		admits "$1" "$feature" || return 1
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

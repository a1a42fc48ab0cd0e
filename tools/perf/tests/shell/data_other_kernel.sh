#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Name no address of another kernel from /proc/kallsyms

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

address() {
	awk -v name="$1" '$3 == name { print "0x" $1; exit }' /proc/kallsyms
}

start=$(address _text)
[ $((start)) != 0 ] || skip "kernel addresses are hidden"
size=$(($(address _etext) - start))
ip=$(address schedule)
release=$(uname -r)
arch=$(uname -m)
build_id=$(try_perf buildid-list --kernel) || skip "the kernel has no build-id"

# $1: the name to find, then the size and identity of the recorded kernel
expect() {
	local found

	perf_file kernel-pipe "$start" "$2" "$ip" "${@:3}" >kernel.data
	found=$(run_perf script -i kernel.data -F ip,sym 2>err | awk '{ print $2 }')
	[ "$found" = "$1" ] || fail "kernel '${*:2}' gives '$found', not '$1': $(cat err)"
}

expect schedule $size "$release" "$arch" "$build_id"
expect schedule $size "$release" "$arch"
expect schedule $size
expect '[unknown]' $size "$release" "$arch" 0123456789abcdef0123456789abcdef01234567
expect '[unknown]' $size 3.4.0 "$arch"
expect '[unknown]' $size "$release" other
expect '[unknown]' $((size + 4096))

# Without CAP_SYSLOG, /proc/kallsyms may have only zeros.
hidden=(setpriv --bounding-set=-all --inh-caps=-all)
if "${hidden[@]}" grep -q '^0* T _text$' /proc/kallsyms 2> /dev/null; then
	mkdir -p ".debug/[kernel.kallsyms]/$build_id"
	cat /proc/kallsyms > ".debug/[kernel.kallsyms]/$build_id/kallsyms"
	perf_file kernel-pipe "$start" $size "$ip" "$release" "$arch" "$build_id" > kernel.data
	check "A cached copy serves a user to whom addresses are hidden" grep -qw schedule \
		<(isolated "${hidden[@]}" "${perf}" script -i kernel.data -F ip,sym)
fi

finish

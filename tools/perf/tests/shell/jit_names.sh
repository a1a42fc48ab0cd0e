#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names of generated code from perf maps and jitdump

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

record_jit ./jit reuse
expect_names "The later line wins" perf.data 'f;'

record_jit ./jit fork
expect_names "A forked child" perf.data 'parent;' 'child;'

record_jit ./jit dump
expect_names "jitdump, with no inject" perf.data 'from the dump;'

# The process has a /tmp of its own, in which it is pid 1.
: > maps
if command -v pgrep > /dev/null && unshare -Urmpf sh -c 'mount -t tmpfs none /tmp' 2> /dev/null; then
	unshare -Urmpf --kill-child sh -c 'mount -t tmpfs none /tmp && exec ./jit forever' &
	runner=$!
	at_exit "kill -KILL ${runner} 2> /dev/null"
	for _ in $(seq 1200); do
		[ -s maps ] || sleep 0.1
	done
	: > maps
	pid=$(pgrep -P "${runner}")
	record_jit -p "${pid}" "${busy_for[@]}" "${pid}" 20
	expect_names "Another pid namespace" perf.data 'parent;'
	kill -KILL "${runner}"
	wait "${runner}" 2> /dev/null
else
	skip_case "Another pid namespace" "cannot make one"
fi

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Name the cause when the input is no recording

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

# $1: path, $2: what the one line must say, $3: standard input
refused() {
	local command

	for command in "report --stdio" script evlist; do
		# shellcheck disable=SC2086 # a command and its options
		perf $command -i "$1" <"${3:-/dev/null}" >/dev/null 2>err &&
			fail "perf $command takes $1"
		if [ "$(wc -l <err)" != 1 ] || ! grep -q "$2" err; then
			fail "perf $command on $1 says: $(cat err)"
		fi
	done
}

record -e cpu-clock:u -o good.data -- true || skip "cannot record"
touch empty
mkdir directory
seq 1000 >text
echo >short
head -c 64 good.data >header
head -c 200 good.data >attrs

refused missing "missing: No such file"
refused empty "empty is empty"
refused directory "directory is a directory"
refused text "text is not a perf.data file"
refused short "short is not a perf.data file"
refused header "header is cut short"
refused attrs "attrs is cut short"
refused - "is empty" empty
refused - "is not a perf.data" text
refused - "cannot be read from a pipe" good.data

# A named pipe has no size, and is not empty for that.
[ "$(count_samples <(perf_file old-pipe))" = 1 ] || fail "a named pipe: $(cat err)"

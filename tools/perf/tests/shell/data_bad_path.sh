#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Name the cause when the input is no recording

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording

# $1: path, $2: what the one line must say, $3: standard input
all_refuse() {
	local command

	for command in "report --stdio" script evlist; do
		# shellcheck disable=SC2086 # a command and its options
		try_perf $command -i "$1" <"${3:-/dev/null}" >/dev/null 2>err &&
			fail "perf $command takes $1"
		if [ "$(wc -l <err)" != 1 ] || ! grep -q "$2" err; then
			fail "perf $command on $1 says: $(cat err)"
		fi
	done
}

run_perf record -q -e cpu-clock:u -o good.data -- true
touch empty
mkdir directory
seq 1000 >text
echo >short
head -c 64 good.data >header
head -c 200 good.data >attrs

all_refuse missing "missing: No such file"
all_refuse empty "empty is empty"
all_refuse directory "directory is a directory"
all_refuse text "text is not a perf.data file"
all_refuse short "short is not a perf.data file"
all_refuse header "header is cut short"
all_refuse attrs "attrs is cut short"
all_refuse - "is empty" empty
all_refuse - "is not a perf.data" text
all_refuse - "cannot be read from a pipe" good.data

# A named pipe has no size, and is not empty for that.
[ "$(count_samples <(perf_file old-pipe))" = 1 ] || fail "a named pipe: $(cat err)"

finish

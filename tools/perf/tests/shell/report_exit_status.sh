#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report exits with an error when it fails

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording

run_perf record -q -e cpu-clock:u -o perf.data -- perf test -w noploop 0.1
run_perf report --stdio >/dev/null || fail "a good file is refused"
try_perf report --stdio -b >/dev/null && fail "exit status 0 without the branches that -b needs"

# Zero a record's header in the middle of a file that is otherwise complete.
dd if=/dev/zero of=perf.data bs=1 count=8 seek="$(perf_file ends perf.data | sed -n 2p)" \
	conv=notrunc status=none
try_perf report --stdio >/dev/null && fail "exit status 0 with no report"

finish

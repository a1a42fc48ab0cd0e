#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record writes its command line to the header

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need_recording
run_perf record -q -N -e cpu-clock:u -F 99 -o perf.data true
check "The arguments" grep -q '^# cmdline : .* record -q -N -e cpu-clock:u -F 99 -o perf.data true' \
	<(run_perf report -i perf.data --header-only)

finish

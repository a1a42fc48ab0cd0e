#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read no LBR entry from outside its sample

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")"/lib/perf_file.sh

# stacks DEPTH...: the addresses of such samples.
stacks() {
	"${PYTHON}" -B "${lib}/lbr_pipe.py" "$@" | run_perf script -i - -F ip --stitch-lbr | xargs
}

same "A sample is stitched from the one before it in a pipe" "$(stacks 4 5)" \
	"480 400 300 200 100 580 500 400 300 200 100"

same "An empty call stack" "$(stacks 0)" 0

finish

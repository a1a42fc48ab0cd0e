#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a stitched file with branch stacks

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

columns() {
	run_perf report -i perf.data --stdio "$@" | grep -o 'Children\|Source Symbol'
}

make_stacks branches <<< "3 root main leaf"
same "stitched" "$(columns)" "Children"
same "stitched, with -b" "$(columns -b)" "Source Symbol"

make_stacks branches <<< "3 - main leaf"
same "frame pointers" "$(columns)" "Source Symbol"

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keep the frames up to the end of a stack dump

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols
sample perf test -w stacks large
all_hold "Large frame" '^leaf;' 'leaf;mid;large;'

finish

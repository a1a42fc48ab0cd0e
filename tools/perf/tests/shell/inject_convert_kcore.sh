#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf inject --convert-callchain with other options, on a kcore directory

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

compile -O1 chain.c -o t
sample --no-buildid-mmap -B ./t

# What 'perf record --kcore' makes, which takes privileges.
mkdir -p in/kcore_dir out
mv perf.data in/data
: > in/kcore_dir/kallsyms

data=out/perf.data
run_perf inject --convert-callchain -b -i in -o "${data}"
holds "Stacks are converted" '^leaf;' "${CHAIN}"
check "Build IDs are injected" grep -qE '^[0-9a-f]+ .*/t$' <(run_perf buildid-list -i "${data}")
same "Only the output is left" "$(ls -A out)" perf.data

rm "${data}"
refused "A bad input" 'No such file' inject --convert-callchain -b -i missing -o "${data}"
refused "A bad option" 'must not be specified' \
	inject --convert-callchain --vm-time-correlation -i in -o "${data}"
same "Failures leave nothing" "$(ls -A out)" ""

finish

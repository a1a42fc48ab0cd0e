#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: an inlined function keeps its row in a second process

set -e -o pipefail

perf=$(realpath "$(command -v perf)")
"${perf}" check feature -q dwarf || exit 2
scratch=$(mktemp -d /tmp/__perf_test.XXXXXX)
trap 'rm -rf "${scratch}"' EXIT
cd "${scratch}"

cat > t.c <<'END'
volatile unsigned long sink;
static inline __attribute__((always_inline)) void inner(void)
{ for (int i = 0; i < 40000000; i++) sink = sink * 3 + 1; }
int main(void) { inner(); return 0; }
END
gcc -O2 -g -no-pie t.c -o t || exit 2
env -i "${perf}" record -q -N -e cpu-clock:u -F 1000 --call-graph dwarf,1024 -o perf.data \
	/bin/sh -c './t; ./t' || exit 2

HOME=${scratch} "${perf}" report -i perf.data --stdio -q -g none -s sym | tee report.txt
awk '/ inner \(inlined\)/ && $1 + 0 > 75 { found = 1 } END { exit !found }' report.txt

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf archive says what it leaves out, and unpacks without a cache

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need tar bzip2
need_recording

echo 'int main(void) { for (volatile int i = 0; i < 50000000; i++); }' > t.c
compile -Wl,--build-id t.c -o with
compile -Wl,--build-id=none t.c -o without
run_perf record -q -e cpu-clock:u -o 'two words.data' sh -c './with; ./without'
run_perf buildid-cache --add with

run_perf archive 'two words.data' > /dev/null 2> stderr.txt
check "A file without a build ID is named" grep -q "leaving out ${scratch}/without" stderr.txt

rm -r .debug
run_perf archive --unpack 'two words.data.tar.bz2' > /dev/null
check "The cache is made" test -d ".debug${scratch}/with"

finish

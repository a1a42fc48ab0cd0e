#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Load symbols when a binary is gone and its debug file is installed

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need objcopy

# A position independent program calls __cxa_finalize() through .plt.got.
compile -O1 -g -fPIE -pie -Wl,--build-id chain.c -o t
run_perf record -q -N -e cpu-clock:u -o perf.data ./t

id=$(run_perf buildid-list -i t)
mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
objcopy --only-keep-debug t "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"

run_perf script -v --symfs root -F ip,sym,dso > script.txt 2> /dev/null
check "The samples are printed" test "$(grep -c "${scratch}/t" script.txt)" -ge 10

finish

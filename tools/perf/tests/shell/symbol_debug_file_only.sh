#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Load symbols when a binary is gone and its debug file is installed

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# A position independent program calls __cxa_finalize() through .plt.got.
build "PIE" 'cc -O1 -g -fPIE -pie -Wl,--build-id t.c -o t; command -v objcopy' || finish
run_perf record -q -N -e cpu-clock:u -o perf.data ./t

id=$(run_perf buildid-list -i t)
mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
objcopy --only-keep-debug t "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"

run_perf script -v --symfs root -F ip,sym,dso > script.txt 2> /dev/null
[ "$(grep -c "${scratch}/t" script.txt)" -ge 10 ]
verdict "The samples are printed" $?

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No source lines come from another build at the recorded path

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

build "Stripped" 'cc -O2 -fPIE -pie -s -Wl,--build-id t.c -o t; command -v addr2line' || finish
run_perf record -q -N -e cpu-clock:u -o perf.data ./t

printf '[addr2line]\nstyle = addr2line\n' > .perfconfig
build "Another build" 'cc -O2 -g -fPIE -pie -Wl,--build-id t.c -o t' || finish
run_perf script -i perf.data -F ip,srcline > script.txt
[ -s script.txt ] && ! grep -m1 't\.c:' script.txt
verdict "Another build" $?

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames at the low addresses of a PIE

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

try_inlines "PIE" 'cc -O2 -g -fPIE -pie t.c -o t'
try_inlines "Fixed address" 'cc -O2 -g -no-pie t.c -o t'
try_inlines "Shared library" "
	cc -O2 -g -fPIC -shared t.c -o libt.so
	cc -L. -lt -Wl,-rpath,${scratch} -o t"

finish

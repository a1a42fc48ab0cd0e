#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lines and inline frames of the kernel's return addresses

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# A leaf with a large array makes a frame record, whatever the compiler.
sed -i 's/void spin(void) {/& volatile char pad[200]; pad[0] = 0;/' t.c
if build "Lines" "cc -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer t.c -o t"; then
	run_perf record -q -e cpu-clock:u -F 4000 -g -o perf.data ./t
	expect_inlines "Lines and inlines" "${T_STACK}"
fi

finish

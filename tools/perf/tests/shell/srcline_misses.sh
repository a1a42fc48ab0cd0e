#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Source lines after many addresses that have none

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# Samples fall on hundreds of addresses without DWARF before the first that has some.
cat > bare.c <<'END'
extern volatile unsigned long sink;
#define X4(x) x x x x
__attribute__((constructor)) void bare(void)
{
	for (int i = 0; i < 30000; i++) { X4(X4(X4(X4(X4(sink = sink * 3 + 1;))))) }
}
END

if build "Partial DWARF" 'cc -O1 -c bare.c; cc -O2 -g -no-pie t.c bare.o -o t'; then
	record_inlines ./t
	[ "$(inline_stacks | grep -cF "${T_STACK}")" -ge 10 ]
	verdict "Partial DWARF" $?
fi

finish

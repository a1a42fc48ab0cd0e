#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames from a .dwp package

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# llvm-dwp 14 hangs on gcc's DWARF 5.
echo 'int first(int n) { return n + 1; }' > first.c
for cc in 'gcc -gdwarf-4' 'clang -gdwarf-4' 'clang -gdwarf-5'; do
	try_inlines "${cc}, a .dwp package" "
		${cc} -O2 -gsplit-dwarf -c first.c t.c
		${cc} first.o t.o -o t
		llvm-dwp first.dwo t.dwo -o t.dwp
		rm first.dwo t.dwo"
done

finish

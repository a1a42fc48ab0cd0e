#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind an i386 program on x86-64

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_x86_64

# Distributions build libunwind for one architecture.
except=libunwind
if build "i386" 'cc -O2 -m32 chain.c -o t; ./t'; then
	sample ./t
	all_hold "i386" '^leaf;' "${CHAIN}"
	sample sh -c 'i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done; exec ./t'
	all_hold "i386 after a 64-bit shell" '^leaf;' "${CHAIN}"
fi

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames in code outside the segment of .text

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

sed -i 's/^NOINLINE void spin/__attribute__((section(".far"))) &/' t.c

try_inlines "Fixed address" 'cc -O2 -g -no-pie -Wl,--section-start=.far=0x800000 t.c -o t'
try_inlines "PIE" 'cc -O2 -g -fPIE -pie -Wl,--section-start=.far=0x800000 t.c -o t' "${T_LEAF}"

finish

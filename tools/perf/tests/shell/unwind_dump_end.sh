#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keep the frames up to the end of a stack dump

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

sed 's/{ mid();/{ volatile char pad[16384]; pad[0] = 0; mid();/' chain.c > big.c
try "Large frame" 'cc -O2 big.c -o t' '^leaf;' 'leaf;mid;top;'

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind with the binary that was recorded

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

if build "Rebuilt" 'cc -O2 -Wl,--build-id chain.c -o t'; then
	sample ./t
	sed 's/{ SPIN/{ volatile char pad[300]; pad[0] = 0; SPIN/' chain.c > other.c
	cc -O0 -Wl,--build-id other.c -o other && mv other t
	all_hold "Rebuilt, with the old one cached" '^leaf;' "${CHAIN}"
fi

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keep the IP when a binary is missing

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

if build "Missing" 'cc -O2 -Wl,--build-id chain.c -o t'; then
	sample -N ./t
	sed 's/{ SPIN/{ volatile char pad[300]; pad[0] = 0; SPIN/' chain.c > other.c
	cc -O0 -Wl,--build-id other.c -o other && mv other t
	all_hold "Changed" '^\[unknown\];$|^leaf' '\[unknown\];'
	rm t
	all_hold "Deleted" '^\[unknown\];$' '\[unknown\];'
	check "Said once" [ "$(grep -c "${PWD}/t is missing" stderr.txt)" = 1 ]
fi

finish

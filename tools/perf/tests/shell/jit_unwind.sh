#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwinding by the tables in a jitdump

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

if [ "$(uname -m)" != x86_64 ]; then
	echo "[Skipped: the toy runtime writes tables for x86-64]"
	exit 2
fi

record ./jit dump
expect_names "Code with no frame pointer" perf.data 'from the dump;enter;main;.*_start;'

finish

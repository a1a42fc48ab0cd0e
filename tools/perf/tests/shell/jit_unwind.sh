#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwinding by the tables in a jitdump

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

need_x86_64

record_jit ./jit dump
expect_names "Code with no frame pointer" perf.data 'from the dump;enter;main;.*_start;'

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Symbols of a static binary with a separate debug file

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

try_inlines "Stripped static binary" '
	cc -O2 -g -static t.c -o t
	objcopy --only-keep-debug t t.debug
	objcopy --strip-all --add-gnu-debuglink=t.debug t'

finish

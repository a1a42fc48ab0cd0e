#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Generated code is named by the time of the sample

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

# Prints the generated functions of FILE as they follow each other.
phases() {
	run_perf script -i "$1" -F ip,sym "${@:2}" | grep -oE 'first|second|third' | uniq | xargs
}

record_jit -k mono ./jit redump
same "Callchains" "$(phases perf.data)" "first second third"
same "IPs" "$(phases perf.data -G)" "first second third"
same "Rows" "$(run_perf report -i perf.data --stdio -q -s sym -g none |
		grep -oE 'first|second|third' | sort | xargs)" "first second third"
same "Call graphs" "$(run_perf report -i perf.data --stdio -q -s comm --no-children -g callee |
			grep -oE 'first|second|third' | sort -u | xargs)" "first second third"

record_jit ./jit redump
same "Another clock" "$(phases perf.data)" "third"

finish

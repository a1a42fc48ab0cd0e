#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report, script: stitched stacks pass 127 frames

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<< "3 root main $(printf 'down %.0s' $(seq 3000)) leaf"

same "Children" "$(report -s sym -g none)" \
	"100.00% 100.00% leaf 100.00% 0.00% down 100.00% 0.00% main"
same "Children with --max-stack" "$(report -s sym -g none --max-stack 127)" \
	"100.00% 100.00% leaf 100.00% 0.00% down"
same "frames" "$(run_perf script -i perf.data -F ip | grep -c .)" $((3 * 3002))
same "frames with --max-stack" "$(run_perf script -i perf.data -F ip --max-stack 127 | grep -c .)" \
	$((3 * 127))

finish

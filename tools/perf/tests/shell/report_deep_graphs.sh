#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: deep call graphs are made as they are shown

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

chain=$(seq -f 'f%g' 2000 | xargs)
make_stacks <<END
2 root ${chain} left
1 root ${chain} joint@joined right
END

# All graphs at once have two million frames, of over 100 bytes.
idle=$(peak_kb perf report --stdio -g none)
peak=$(peak_kb perf report --stdio 2> stderr.txt)
check "Memory" [ $((peak - idle)) -lt 50000 ]
check "A long report says how to get less" grep -q -- "--no-children.*--max-stack" stderr.txt
check "A short one does not" [ -z "$(run_perf report --stdio -g none 2>&1 > /dev/null)" ]

same "A graph" "$(report -s comm,sym --symbol-filter f1000)" \
	"100.00% 0.00% made f1000 f1000 ${chain#* f1000 } 66.67% left 33.33% joint [joined] right"
run_perf report --stdio -s comm,sym --symbol-filter f1000 | grep -q '^#.*\[joined\]'
verdict "Its legend" $?

if ! command -v tmux > /dev/null || ! has_feature libslang; then
	skip_case "TUI" "no terminal"
	finish
fi
# shellcheck source=lib/terminal.sh
. "$lib"/terminal.sh
terminal new-session -d -x 100 -y 20 "perf report -i perf.data --tui -s comm,sym --symbol-filter f1000"
await "f1000"
await ! "f1001"
terminal send-keys E
await "f1001"
terminal send-keys C
await ! "f1001"
verdict "TUI" 0

finish

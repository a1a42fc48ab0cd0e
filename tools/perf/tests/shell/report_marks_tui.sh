#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: marks of inferred frames in the TUI

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh
# shellcheck source=lib/terminal.sh
. "$lib"/terminal.sh

start() {
	terminal new-session -d -x 100 -y 50 "perf report -i perf.data --tui -s comm $*"
	await "made"
}

make_stacks <<'END'
600 root main walk leaf
399 root main@joined walk@joined leaf
1 root main walk rare
END

for style in graph,caller fractal,callee flat,caller; do
	start -g $style,0.5 --no-children
	await ! "[joined"
	terminal send-keys E
	await "walk [joined 40%]"
	await "[joined] from another sample"
	screen -e | grep -qF $'\e[35m [joined 40%]' || fail "$style: no colour"

	terminal send-keys o
	await ! "[joined"
	await "walk"
	terminal send-keys o
	await "walk [joined 40%]"
	terminal kill-session
	while terminal has-session 2> /dev/null; do sleep 0.1; done
done

start
terminal send-keys E
await "walk [joined 40%]"
await ! "rare"
terminal send-keys L
await "Percent Limit"
terminal send-keys 0 Enter
await ! "Percent Limit"
terminal send-keys E
await "rare"
terminal send-keys h
await "Show/Hide the origin marks"

finish

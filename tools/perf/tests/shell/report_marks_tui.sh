#!/bin/bash
# perf report: marks of inferred frames in the TUI
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

command -v tmux > /dev/null || skip "no tmux"
perf check feature -q libslang || skip "no TUI"

terminal() {
	TERM=xterm tmux -f /dev/null -S "$scratch/tmux" "$@"
}
trap 'terminal kill-server 2> /dev/null; rm -rf "$scratch" "/tmp/perf-$$.map"' EXIT

# await [!] TEXT: until the screen has TEXT, or no longer has it.
await() {
	local wanted=0

	if [ "$1" = "!" ]; then
		wanted=1
		shift
	fi
	for _ in $(seq 300); do
		terminal capture-pane -p | grep -qF -- "$1"
		[ $? = $wanted ] && return
		sleep 0.1
	done
	terminal capture-pane -p
	fail "waiting for '$1' ($wanted: 0 to come, 1 to go)"
}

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
	terminal capture-pane -p -e | grep -qF $'\e[35m [joined 40%]' || fail "$style: no colour"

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

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of the TUI: a tmux server of their own.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh

need tmux
need_feature libslang

terminal() {
	isolated TERM=xterm tmux -f /dev/null -S "${scratch}/tmux" "$@"
}
at_exit 'terminal kill-server 2> /dev/null'

# screen [OPTION...]: what the terminal shows. It closes when perf ends, as after a crash.
# shellcheck disable=SC2120
screen() {
	terminal capture-pane -p "$@" || fail "perf has left the terminal"
}

# await [!] TEXT: until the screen has TEXT, or no longer has it.
await() {
	local wanted=0 deadline=$((SECONDS + 120))

	if [ "$1" = "!" ]; then
		wanted=1
		shift
	fi
	while [ "${SECONDS}" -lt "${deadline}" ]; do
		screen > screen.txt
		grep -qF -- "$1" screen.txt
		[ $? = $wanted ] && return
		sleep 0.1
	done
	cat screen.txt
	fail "waiting for '$1' ($wanted: 0 to come, 1 to go)"
}

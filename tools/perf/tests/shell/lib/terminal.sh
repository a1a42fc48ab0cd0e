# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of the TUI: a tmux server of their own, whose socket is in the
# current directory. End it with 'terminal kill-server'.

if ! command -v tmux > /dev/null || ! perf check feature -q libslang; then
	echo "Skip: needs tmux, and a perf with the TUI"
	exit 2
fi

terminal_socket=$PWD/tmux

terminal() {
	env -i PATH="$PATH" HOME="$PWD" TERM=xterm tmux -f /dev/null -S "$terminal_socket" "$@"
}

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
	echo "Failed: waiting for '$1' ($wanted: 0 to come, 1 to go)"
	exit 1
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top: marks of joined frames in the TUI (exclusive)

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/terminal.sh
. "${lib}"/terminal.sh

need_workload_symbols
env -i "${perf}" test -w stacks deep 100000 &
pid=$!
at_exit "kill ${pid}"

# start OPTION...: show the call graph of bottom(), which no dump holds all of.
start() {
	terminal new-session -d -x 100 -y 80 "perf top -p ${pid} -e cpu-clock:u -F 1000 -d 1 \
		--tui --call-graph dwarf,caller --stitch --no-children -s sym --percent-limit 10 $*"
	await "[.] bottom"
	terminal send-keys E
	await "deep00"
}

start
await "_start [joined"
await "[joined] from another sample"
screen -e | grep -qF $'\e[35m [joined'
verdict "Marks have a colour and a legend" $?

terminal send-keys o
await ! "[joined"
terminal send-keys o
await "_start [joined"
terminal kill-session
while terminal has-session 2> /dev/null; do sleep 0.1; done

start --no-origins
! screen | grep -F "[joined"
verdict "--no-origins" $?

finish

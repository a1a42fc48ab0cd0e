# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourcing this moves into a scratch directory, which is also perf's HOME, so a
# test has a configuration and a build-id cache of its own. End with "finish".
#
# Outcomes are kept in files, not in variables, so that a failure inside a pipe
# or a substitution fails the test too.

# Several libraries may source this.
declare -F finish > /dev/null && return

# shellcheck disable=SC2034 # for the tests that source this
lib=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
perf=$(realpath "$(command -v perf)") || exit 1
PATH=$(dirname "${perf}"):${PATH}
scratch=$(mktemp -d /tmp/__perf_test.XXXXXX) || exit 1
outcomes=${scratch}/.outcomes
cleanups=

# at_exit SCRIPT: run it when the test ends, before those that were given earlier.
at_exit() {
	cleanups="$1"$'\n'"${cleanups}"
}

clean_up_and_exit() {
	local status=$?

	eval "${cleanups}"
	grep -avE '^(Passed|Skipped)$' "${outcomes}" && status=1
	rm -rf "${scratch}"
	exit "${status}"
}

: > "${outcomes}"
trap clean_up_and_exit EXIT
trap 'exit 1' TERM INT
cd "${scratch}" || exit 1

# fail REASON: end the test.
fail() {
	echo "Failed: $*" >> "${outcomes}"
	exit 1
}

# bash calls this. A misspelt check would otherwise be no check at all.
command_not_found_handle() {
	fail "$1: command not found"
}

# skip REASON: end the test. What has failed so far still fails it.
skip() {
	echo "Skipped: $*"
	exit 2
}

# skip_case NAME REASON
skip_case() {
	echo "$1 [Skipped: $2]"
	echo Skipped >> "${outcomes}"
}

# verdict NAME STATUS: the test goes on either way.
verdict() {
	if [ "$2" -eq 0 ]; then
		echo "$1 [Success]"
		echo Passed >> "${outcomes}"
	else
		echo "$1 [Failed]"
		echo "Failed: $1" >> "${outcomes}"
	fi
}

# check NAME COMMAND...: COMMAND succeeds.
check() {
	"${@:2}"
	verdict "$1" $?
}

# same NAME GOT WANTED
same() {
	[ "$2" = "$3" ] || printf 'Got:\n%s\ninstead of:\n%s\n' "$2" "$3"
	check "$1" [ "$2" = "$3" ]
}

finish() {
	if grep -qx Skipped "${outcomes}" && ! grep -qx Passed "${outcomes}"; then
		exit 2
	fi
	exit 0
}

# isolated [NAME=VALUE...] COMMAND...: without the environment, which stack dumps would hold.
isolated() {
	# bash's own "Segmentation fault" goes nowhere. Sent to a pipe whose reader has left, it
	# would end the shell before that can note the crash.
	{ env -i PATH="${PATH}" HOME="${scratch}" "$@" 2>&9 9>&-; } 9>&2 2> /dev/null
}

# try_perf ARGUMENT...: perf may fail, but a crash fails the test.
try_perf() {
	local status signal

	isolated "${perf}" "$@"
	status=$?
	if [ "${status}" -gt 128 ] && signal=$(kill -l "${status}" 2> /dev/null); then
		case ${signal} in
		ILL | TRAP | ABRT | BUS | FPE | KILL | SEGV | XCPU | XFSZ | SYS)
			echo "Failed: perf $* died of SIG${signal}" >> "${outcomes}"
		esac
	fi
	return "${status}"
}

# run_perf ARGUMENT...: any failure of perf fails the test, unless its reader left early.
run_perf() {
	local status broken_pipe=$((128 + $(kill -l PIPE)))

	isolated "${perf}" "$@"
	status=$?
	if [ "${status}" -ne 0 ] && [ "${status}" -ne "${broken_pipe}" ]; then
		echo "Failed: perf $* ended with status ${status}" >> "${outcomes}"
	fi
	return "${status}"
}

# Keeps a test from running perf unwatched by accident.
perf() {
	fail "use run_perf or try_perf for 'perf $*'"
}

# refused NAME REGEX ARGUMENT...: perf fails, and says why. Its messages are left in stderr.txt.
refused() {
	if ! try_perf "${@:3}" > /dev/null 2> stderr.txt && grep -qE -- "$2" stderr.txt; then
		verdict "$1" 0
	else
		cat stderr.txt
		verdict "$1" 1
	fi
}

has_feature() {
	try_perf check feature -q "$1"
}

need_feature() {
	has_feature "$1" || skip "perf was built without $1"
}

# need PROGRAM...
need() {
	local program

	for program; do
		command -v "${program}" > /dev/null || skip "${program} is not installed"
	done
}

need_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "the test's code is for x86-64"
}

# need_recording [OPTION...]: also sets ${ring[@]}, options for perf record. The default ring holds
# 64 stack dumps, which a busy machine may fill before the recorder gets its turn.
# shellcheck disable=SC2120
need_recording() {
	local probe=(record -q -N -e cpu-clock:u -o /dev/null "$@")

	# There is one for each CPU, and a plain user may not be allowed to lock that much.
	ring=(-m 8M)
	[ "$(getconf _NPROCESSORS_CONF)" -le 16 ] &&
		try_perf "${probe[@]}" "${ring[@]}" true &> /dev/null && return
	ring=()
	try_perf "${probe[@]}" true || skip "cannot record${1:+ with $*}"
}

# For tests that name the functions of a workload.
need_workload_symbols() {
	try_perf test -vv -F Symbols 2>&1 | grep -q ' noploop$' || skip "perf has no symbols"
}

# "${busy_for[@]}" PID TICKS: a command that lasts until the process has spent so many
# hundredths of a second in user space. With "sleep" it might get none on a busy machine.
# shellcheck disable=SC2034 # for the tests that source this
busy_for=(timeout 120 sh -c '
	ticks() { cut -d " " -f 14 "/proc/$1/stat"; }
	end=$(($(ticks "$1") + $2))
	while [ "$(ticks "$1")" -lt "$end" ]; do sleep 0.05; done' sh)

# compile ARGUMENT...: for C that every compiler takes, so an error fails the test.
compile() {
	need cc
	cc "$@" || fail "cc $*"
}

# build NAME SCRIPT: make ./t afresh, or skip the case if this toolchain cannot.
build() {
	rm -rf t .debug
	bash -ec "$2" > build.log 2>&1 && return
	skip_case "$1" "$(head -n 1 build.log)"
	return 1
}

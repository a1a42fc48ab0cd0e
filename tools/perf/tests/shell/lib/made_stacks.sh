# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of how stacks are shown: makes them up, in a scratch directory.

PATH=$(dirname "$(realpath "$(command -v perf)")"):$PATH
# shellcheck source=perf_file.sh
. "$(dirname "${BASH_SOURCE[0]}")"/perf_file.sh

trap 'rm -rf "$scratch" "/tmp/perf-$$.map"' EXIT
export HOME=$scratch
unset PERF_CONFIG

# Turns the stacks on standard input into ./perf.data. made_stacks.py has their form.
# shellcheck disable=SC2120
make_stacks() {
	"$PYTHON" "$lib/made_stacks.py" perf.data $$ "$@" || fail "cannot make up a recording"
}

# same WHAT GOT WANTED
same() {
	[ "$2" = "$3" ] || fail "$1: got"$'\n'"$2"$'\n'"instead of"$'\n'"$3"
}

# Prints a report on one line, without the lines that draw its graphs.
report() {
	perf report -i perf.data --stdio -q "$@" | sed 's/|//g; s/---*/ /g; s/\[\.\]//' | xargs
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of how stacks are shown: makes them up.

# shellcheck source=perf_file.sh
. "$(dirname "${BASH_SOURCE[0]}")"/perf_file.sh

at_exit "rm -f /tmp/perf-$$.map"

# Turns the stacks on standard input into ./perf.data. made_stacks.py has their form.
# shellcheck disable=SC2120
make_stacks() {
	"$PYTHON" "$lib/made_stacks.py" perf.data $$ "$@" || fail "cannot make up a recording"
}

# Prints a report on one line, without the lines that draw its graphs.
report() {
	run_perf report -i perf.data --stdio -q "$@" | sed 's/|//g; s/---*/ /g; s/\[\.\]//' | xargs
}

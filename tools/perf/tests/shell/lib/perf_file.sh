# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of how perf reads files: runs them in a scratch directory.

lib=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=/dev/null
. "$lib/setup_python.sh"

scratch=$(mktemp -d /tmp/__perf_test.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1

perf_file() {
	"$PYTHON" "$lib/perf_file.py" "$@"
}

fail() {
	echo "Failed: $*"
	exit 1
}

skip() {
	echo "Skip: $*"
	exit 2
}

# Stack dumps hold the environment.
record() {
	env -i PATH="$PATH" HOME="$scratch" perf record -q "$@"
}

# Prints how many samples perf reads from $1, and leaves its messages in ./err.
count_samples() {
	perf script -i "$1" -G -F tid >samples 2>err || echo "exit status $? after"
	wc -l <samples
}

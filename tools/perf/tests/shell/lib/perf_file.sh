# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of how perf reads files.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh
# shellcheck source=/dev/null
. "$lib/setup_python.sh"

perf_file() {
	"$PYTHON" "$lib/perf_file.py" "$@" || fail "perf_file.py $*"
}

# Prints how many samples perf reads from $1, and leaves its messages in ./err.
count_samples() {
	run_perf script -i "$1" -G -F tid >samples 2>err
	wc -l <samples
}

# peak_kb COMMAND...: its largest resident size.
peak_kb() {
	isolated "$PYTHON" -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@" || fail "$*"
}

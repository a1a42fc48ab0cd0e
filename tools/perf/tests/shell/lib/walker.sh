# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests of the BPF walker. They are skipped where it may not run, but
# fail where a kernel that should take it does not.

# shellcheck source=unwind.sh
. "$(dirname "${BASH_SOURCE[0]}")"/unwind.sh

need_x86_64
if ! try_perf stitch record -N --stacks=bpf -e cpu-clock:u -o /dev/null true 2> stderr.txt; then
	grep -q 'kernel rejects' stderr.txt || skip "$(cat stderr.txt)"
	printf '6.1\n%s\n' "$(uname -r)" | sort -CV || skip "the walker needs Linux 6.1"
	fail "$(cat stderr.txt)"
fi

# walk OPTION... COMMAND...: record perf.data. What perf says is left in said.txt.
walk() {
	run_perf stitch record -N -F 2000 -o perf.data "$@" > /dev/null 2> said.txt
}

# said NAME REGEX
said() {
	grep -qE -- "$2" said.txt || cat said.txt
	check "$1" grep -qE -- "$2" said.txt
}

# The number of samples that the kernel has walked to their end, with no page copied.
nr_by_rules() {
	sed -nE 's/^Stacks were walked.*; ([0-9]+) of ([0-9]+) had.*/\2 \1/p' said.txt |
		awk '{ n = $1 - $2 } END { print n + 0 }'
}

# agree NAME OPTION... COMMAND...: each sample's walk gives the frames that its dump gives.
agree() {
	walk --stacks=both "${@:2}"
	said "$1" '^0 of [1-9][0-9]+ walked stacks differ'
}

# agree_by_rules NAME ...: the same, and not only because the kernel has copied everything.
agree_by_rules() {
	agree "$@"
	check "$1, by rules" [ "$(nr_by_rules)" -ge 10 ]
}

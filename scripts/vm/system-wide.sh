#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record with -a, -C and -G, which would see all that runs on a real machine

# shellcheck source=../../tools/perf/tests/shell/lib/stitch_record.sh
. "$(dirname "$0")"/../../tools/perf/tests/shell/lib/stitch_record.sh

[ -n "${IN_TEST_VM-}" ] || skip "this is for 'make check-vm'"

# One runs on CPU 1 in a cgroup, and the other on CPU 2. Both are older than the recordings.
compile -O1 -Dleaf=other busy.c -o other
# The perf_event controller comes to new cgroups only once the root has enabled any.
echo +pids > /sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/served
env -i taskset -c 1 ./busy 3000000 &
served=$!
env -i taskset -c 2 ./other 3000000 &
at_exit "kill ${served} $!"
echo "${served}" > /sys/fs/cgroup/served/cgroup.procs

# wide OPTION...
wide() {
	rm -f out.data*
	run_perf stitch record -N -e cpu-clock -F 199 -o out.data "$@" \
		--proc-map-timeout=60000 -- sleep 3
}

# Under emulation, clock() is a good part of the time.
LEAF="([^;]*;)*${CHAIN}"

sees_one() {
	holds "$1" '(^|;)leaf;' "${LEAF}"
	same "and nothing of the other" "$(chains out.data | grep -c 'other;')" 0
}

for stacks in --stacks={bpf,dump}; do
	data=out.data
	wide "${stacks}" -a -G served
	sees_one "-G ${stacks}"
	wide "${stacks}" -a
	holds "-a ${stacks}" '(^|;)leaf;' "${LEAF}"
	holds "with every process" '(^|;)other;' "${LEAF/leaf/other}"
	wide "${stacks}" -C 1
	sees_one "-C ${stacks}"

	wide "${stacks}" -a --switch-output=1s
	data=$(printf '%s\n' out.data.* | sed -n 2p)
	holds "The second file of -a ${stacks}" '(^|;)leaf;' "${LEAF}"
	check "names the kernel" grep -q 'do_idle;' <(chains "${data}")
done

# A disk that is really full.
mkdir small
mount -t tmpfs -o size=200k tmpfs small
at_exit "umount ${PWD}/small"
refused "A full disk" 'until then is in' stitch record -N -e cpu-clock:u -F 499 -o small/out.data \
	-p "${served}"
data=small/out.data
holds "leaves the samples" '^leaf;' "${CHAIN}"

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run-tests.sh WORD: as the guest's process 1, run the tests whose file names have WORD.
shopt -s nullglob
[ $$ = 1 ] || {
	echo "This is for 'make check-vm'." >&2
	exit 1
}
cd "$(dirname "$0")/../.." || exit

export PATH=$PWD/build:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp IN_TEST_VM=1
# Debian's own default forbids plain users all events.
echo 2 > /proc/sys/kernel/perf_event_paranoid
# An emulated interrupt is slow, which would make the kernel lower the highest frequency.
echo 0 > /proc/sys/kernel/perf_cpu_time_max_percent

echo "Linux $(uname -r), $(nproc) CPUs"
nr_passed=0
nr_failed=0
for test in scripts/vm/system-wide.sh tools/perf/tests/shell/stitch_record*.sh \
	    tools/perf/tests/shell/*walk*.sh; do
	[[ ${test##*/} == *"$1"* ]] || continue

	echo "== ${test##*/}"
	SECONDS=0
	# Nothing that these tests need is absent here, so a skip is a failure too.
	if "$test"; then
		echo "ok    ${SECONDS}s  ${test##*/}"
		nr_passed=$((nr_passed + 1))
	else
		echo "FAIL  ${SECONDS}s  ${test##*/}"
		nr_failed=$((nr_failed + 1))
	fi
done

dmesg | grep -A 20 -E 'WARNING: CPU|WARNING: kernel/|BUG:' && nr_failed=$((nr_failed + 1))
[ "$nr_passed" -gt 0 ] && [ "$nr_failed" = 0 ] && echo "All passed"

echo o > /proc/sysrq-trigger
sleep 60

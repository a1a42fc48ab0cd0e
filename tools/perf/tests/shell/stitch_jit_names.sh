#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch keeps the names of generated code (exclusive)

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh

record_jit ./jit fork
run_perf stitch -q -i perf.data -o file.data
run_perf stitch -q -i perf.data -o - > pipe.data

# Later processes get the same pids.
xargs sed -i 's/parent/wrong/; s/child/wrong/' < maps
expect_names "The maps are another process's" file.data 'parent;' 'child;'

run_perf stitch -q -i file.data -o again.data && cmp file.data again.data
verdict "Stitching twice changes nothing" $?

mv .debug hidden
! run_perf script -i file.data -F ip,sym 2> log | grep wrong && grep -q 'has changed' log
verdict "With no cache there are no names, and a warning" $?
rm -rf .debug
mv hidden .debug

remove_maps
expect_names "The maps are gone" file.data 'parent;' 'child;'
expect_names "The maps are gone, pipe format" pipe.data 'parent;' 'child;'

record_jit ./jit dump
run_perf stitch -q -i perf.data -o file.data
mkdir homeless
(cd homeless && env -i "${perf}" stitch -q -i ../perf.data -o file.data) || fail "no HOME"
rm jit-*.dump
expect_names "The jitdump is gone" file.data 'from the dump;'

(cd homeless && env -i "${perf}" script -i file.data -F ip,sym) > names.txt &&
	grep -q 'from the dump' names.txt
verdict "Without HOME the cache is ./.debug" $?

run_perf stitch record -q -e cpu-clock:u --stacks=dump -o file.data ./jit redump
rm jit-*.dump
expect_names "A jitdump that reuses an address" file.data 'first;' 'second;' 'third;'
! run_perf stitch stat -i file.data | grep 'reuses addresses'
verdict "That needs no warning" $?

run_perf stitch record -q -e cpu-clock:u --stacks=dump -o file.data ./jit redump fork
run_perf stitch stat -i file.data | grep -q 'reuses addresses'
verdict "With a child, it does" $?
rm jit-*.dump

# The process and its /tmp are gone by the time that the names are saved.
if unshare -Urmpf sh -c 'mount -t tmpfs none /tmp' 2> /dev/null; then
	record_jit -o - unshare -Urmpf \
		sh -c 'mount -t tmpfs none /tmp && timeout 2 ./jit forever; true' |
		run_perf stitch -q -i - -o file.data
	: > maps
	expect_names "A container that has exited" file.data 'parent;'
fi

finish

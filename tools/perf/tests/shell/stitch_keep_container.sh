#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record keeps the binaries and the perf map of a container

# shellcheck source=lib/keep.sh
. "$(dirname "$0")"/lib/keep.sh
# shellcheck source=lib/toy_jit.sh
. "${lib}"/toy_jit.sh

need unshare ldd
unshare -Urmpf true 2> /dev/null || skip "cannot make namespaces"

# make_box PROGRAM: a root that has PROGRAM at the path of ./t, and its libraries elsewhere.
make_box() {
	rm -rf box
	mkdir -p "box${scratch}" box/tmp
	cp "$1" "box${scratch}/t"
	ldd "$1" | grep -o '/[^ ]*' | xargs cp -L --parents -t box
}

in_box="unshare -Urmpf --kill-child --root=box"

for id in with without; do
	make_box ${id}
	cp wrong-${id} t
	keep -- sh -c "${in_box} ${scratch}/t; rm -r box"
	named "An exited container, ${id} a build ID"

	rm -rf .debug
	run_perf stitch fold > folded.txt
	same "The host's file at that path gives no names" "$(count_folded wrong)" 0
	check "The samples are there" test "$(count_folded '\[t\] ')" -ge 20

	make_box ${id}
	keep -- sh -c "./t; ${in_box} ${scratch}/t; rm -r box t"
	named "One path in both, ${id} a build ID: the host's" wrong
	named "One path in both, ${id} a build ID: the container's" leaf
done

# Without symbols, perf would run addr2line on the path.
objcopy -S with stripped
make_box stripped
cp wrong-with t
keep -- ${in_box} "${scratch}/t"
run_perf script -F ip,sym,srcline --name-functions > script.txt
same "The host's file gives no lines" "$(grep -c 'kept\.c\|wrong' script.txt)" 0
check "The frames are there" grep -q ' t+0x' script.txt

objcopy --only-keep-debug with t.debug
id=$(run_perf buildid-list -i with)
debug=box/usr/lib/debug/.build-id/${id:0:2}
make_box stripped
mkdir -p "${debug}"
mv t.debug "${debug}/${id:2}.debug"
keep -- sh -c "timeout -s KILL 2 ${in_box} ${scratch}/t started; rm -r box"
named "A debug file that only the container has"

# perf is inside this namespace too, where it takes the program for one of a package.
if isolated unshare -Ur "${perf}" record -q -N -e cpu-clock:u -o /dev/null true; then
	rm -rf .debug
	upgrade="sleep 0.5; rm /usr/share/t; cp wrong-with /usr/share/t"
	isolated unshare -Urm sh -ec "mount -t tmpfs none /usr/share; cp with /usr/share/t
		${perf} stitch record -q -e cpu-clock:u -F 999 sh -c '/usr/share/t; ${upgrade}'"
	named "A package that is upgraded later in the recording"
else
	skip_case "An upgraded package" "plain users cannot record here"
fi

# The link's path leads to one file in the container, and to another outside.
make_box jit
echo "0 7fffffffffff wrong" > host.map
ln -s "${scratch}/host.map" box/tmp/perf-1.map
keep -- sh -c "timeout -s KILL 1 ${in_box} ${scratch}/t forever; true"
run_perf stitch fold > folded.txt
same "A link in a container does not lead to the host's perf map" "$(count_folded wrong)" 0

make_box jit
keep -- sh -c "timeout -s KILL 2 ${in_box} ${scratch}/t forever; rm -r box"
expect_names "A perf map that is removed with its container" perf.data 'parent;'

make_box jit
keep -N -- sh -c "timeout -s KILL 1 ${in_box} ${scratch}/t forever; true"
same "-N keeps no perf map" "$(find .debug -type f 2> /dev/null)" ""

finish

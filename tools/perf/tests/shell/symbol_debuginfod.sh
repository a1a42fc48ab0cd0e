#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names and missing binaries come from debuginfod

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_feature debuginfod
need debuginfod debuginfod-find objcopy unshare ip python3

# debuginfod listens on every interface, so give it a network that has only loopback.
if [ -z "${PERF_TEST_OWN_NETWORK-}" ]; then
	unshare -n true 2> /dev/null || skip "cannot make a network namespace"
	PERF_TEST_OWN_NETWORK=1 unshare -n "${lib}/../$(basename "$0")"
	exit
fi
ip link set lo up || skip "cannot bring loopback up"
at_exit 'jobs -p | xargs -r kill; wait'

# asking PORT ARGUMENT...: perf, with that server.
asking() {
	isolated DEBUGINFOD_URLS="http://127.0.0.1:$1" DEBUGINFOD_TIMEOUT="${timeout:-100}" \
		"${perf}" "${@:2}" ||
		echo "Failed: perf ${*:2}" >> "${outcomes}"
}

# served NAME: with empty caches, ten samples or more have all their names.
served() {
	rm -rf .debug .cache
	asking 8002 script -F ip,sym --no-inline | awk '{ printf "%s", NF ? $2 ";" : "\n" }' > stacks.txt
	check "$1" test "$(grep -c '^leaf;mid;top;main;' stacks.txt)" -ge 10
}

mkdir served
compile -O1 -g -Wl,--build-id chain.c -o full
objcopy --only-keep-debug full served/t.debug
objcopy -S full t
cp t served
id=$(run_perf buildid-list -i t)

env -i PATH="${PATH}" HOME="${scratch}" debuginfod -d :memory: -p 8002 -F served > server.log 2>&1 &
for _ in $(seq 300); do
	rm -rf .cache
	for kind in debuginfo executable; do
		isolated DEBUGINFOD_URLS=http://127.0.0.1:8002 debuginfod-find ${kind} "${id}" \
			> /dev/null 2>&1 || { sleep 0.1; continue 2; }
	done
	break
done

sample ./t
same "No server, no names" "$(chains perf.data | grep -c leaf)" 0
served "A stripped binary"

rm -rf .debug .cache
check "perf stitch stat tells of it" grep -q "set DEBUGINFOD_URLS" <(run_perf stitch stat)
same "That cure works" "$(asking 8002 stitch stat | grep -c 'frames in .*/t$')" 0

mv t gone
served "A binary that is gone"
mv gone t

# This one takes a request, notes it, and never answers.
python3 -c '
import socket
server = socket.create_server(("127.0.0.1", 8003))
open("requests", "w").close()
clients = []
while True:
    clients.append(server.accept()[0])
    with open("requests", "ab") as requests:
        requests.write(clients[-1].recv(4096))' &
for _ in $(seq 300); do
	[ -e requests ] || sleep 0.1
done

timeout=1
rm -rf .debug .cache
record=(record -q -e cpu-clock:u --call-graph dwarf)
objcopy --strip-debug full no-dwarf
for program in ./t ./no-dwarf; do
	asking 8003 "${record[@]}" -o - ${program} | asking 8003 script --inline -i - > /dev/null
done
asking 8003 "${record[@]}" ./t
asking 8003 stitch "${record[@]}" ./t
same "A recording asks nothing" "$(cat requests)" ""

asking 8003 script -F ip,sym > script.txt 2> stderr.txt
check "A reader does ask" grep -q "${id}" requests
same "A server that fails is reported once" "$(grep -c 'Cannot get .* from debuginfod' stderr.txt)" 1
check "The samples are still printed" test -s script.txt

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record -p gives no file of a container the host's build ID

# shellcheck source=lib/harness.sh
. "$(dirname "$0")"/lib/harness.sh

need unshare setpriv
need_recording
unshare -Urm true 2> /dev/null || skip "cannot make namespaces"

echo 'int main(void) { for (;;); }' > t.c
compile -w -Wl,--build-id=0x1111111111111111 t.c -o t
compile -w -Wl,--build-id=0x2222222222222222 t.c -o other

env -i PATH="${PATH}" unshare -Urm sh -c 'mount --bind other t && exec ./t' &
pid=$!
at_exit "kill ${pid}"
"${busy_for[@]}" "${pid}" 10

# Without CAP_SYS_ADMIN, perf cannot enter that mount namespace.
plain=()
[ "$(id -u)" != 0 ] || plain=(setpriv --bounding-set=-sys_admin --inh-caps=-all)
isolated "${plain[@]}" "${perf}" record -q -N --buildid-mmap -e cpu-clock:u -p "${pid}" \
	-o perf.data sleep 0.1 || skip "cannot record that process"

run_perf script -i perf.data --show-mmap-events | grep "MMAP2.* ${scratch}/t$" > maps.txt
check "The program is mapped" test -s maps.txt
same "It does not have the ID of the host's file" "$(grep -c '<11111111' maps.txt)" 0

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record callchains without privileges

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols
workload=(./perf.copy test -w stacks chain)

user=()
if [ "$(id -u)" = 0 ]; then
	user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 1777 .
fi
# That user may have no way to where perf is.
cp "${perf}" perf.copy

user_record() {
	"${user[@]}" env -i HOME="${PWD}" ./perf.copy record -N -e cpu-clock:u -o perf.data "$@"
}

user_record true 2> stderr.txt || {
	grep -q 'perf_event_paranoid\|ermission' stderr.txt && skip "plain users cannot record here"
	fail "a plain user cannot record: $(cat stderr.txt)"
}

check "Frame pointers" user_record -g "${workload[@]}"
check "DWARF" user_record --call-graph dwarf "${workload[@]}"
holds "Stacks" '^leaf;' "leaf;mid;chain;${WORKLOAD}" -f

user+=(unshare -Ur)
if "${user[@]}" true 2> /dev/null; then
	check "As root of a user namespace" user_record -g "${workload[@]}"
fi

finish

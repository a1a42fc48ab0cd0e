#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record callchains without privileges

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

user=()
if [ "$(id -u)" = 0 ]; then
	user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 1777 .
fi
# That user may have no way to where perf is.
cp "$(command -v perf)" perf.copy
rm perf.data

user_record() {
	"${user[@]}" env -i HOME="${PWD}" ./perf.copy record -q -N -e cpu-clock:u -o perf.data "$@"
}

build "Program" 'cc -O2 chain.c -o t' || finish
if ! user_record ./t 2> /dev/null; then
	echo "[Skipped: unprivileged users cannot record here]"
	exit 2
fi

ok "Frame pointers" user_record -g ./t
ok "DWARF" user_record --call-graph dwarf ./t
holds "Stacks" '^leaf;' "${CHAIN}" -f

finish

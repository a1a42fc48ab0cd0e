#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --fp-chain

set -e

data=$(mktemp /tmp/__perf_test.fp_chain.XXXXXX)
trap 'rm -f "${data}" "${data}.old"' EXIT

# The number of samples that have a user space part in the kernel's callchain.
user_chains() {
	env -i "$(command -v perf)" record -q -N -e cpu-clock:u -F 1000 --call-graph dwarf,512 \
		"$@" -o "${data}" -- "$(command -v perf)" test -w noploop 0.2
	perf script -D -i "${data}" 2> /dev/null | grep -c ': fffffffffffffe00' || true
}

if ! perf check feature -q dwarf-unwind; then
	echo "Skipped: perf cannot unwind a stack dump"
	exit 2
fi

[ "$(user_chains)" = 0 ]
[ "$(user_chains --fp-chain --kernel-callchains)" = 0 ]
[ "$(user_chains --fp-chain)" -gt 0 ]

# The two chains are not shown end to end.
perf script -i "${data}" -F ip,sym --no-inline | awk -v RS= '
	{ n = gsub(/ noploop\n/, ""); seen += n; twice += n > 1 }
	END { exit !(seen && !twice) }'

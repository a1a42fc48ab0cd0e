#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record (exclusive)

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

record=(stitch record -q -e cpu-clock:u -F 2000)

stitch_record() {
	run_perf "${record[@]}" "$@"
}

# status_of COMMAND...: record it in out.data, and print perf's exit status after its output.
status_of() {
	isolated "${perf}" "${record[@]}" -o out.data -- "$@"
	echo $?
}

# No 8 KB dump spans such a frame, and the stack is too deep for one of 64 KB.
need_workload_symbols
cp "${perf}" t
stitch_record -- ./t test -w stacks huge
holds "Frames larger than a default dump" '^bottom;' "${HUGE}"
check "No dumps are kept" [ "$(run_perf evlist -v | grep -c STACK_USER)" = 0 ]
rm t
holds "The binary is cached" '^bottom;' "${HUGE}"

cat > secret.c <<'END'
#include <stdio.h>
#include "burn.h"
int main(void)
{
	char secret[64];

	fgets(secret, sizeof(secret), stdin);
	SPIN(20000000);
	fputs(secret, stdout);
	return 7;
}
END
compile -O1 secret.c -o t
same "Standard input and output, and the exit status" "$(status_of ./t <<< swordfish)" $'swordfish\n7'
same "No stack memory is written" "$(grep -l swordfish out.data* 2>&1)" ""
try_perf record -q -e cpu-clock:u --call-graph dwarf -o dumps.data ./t <<< swordfish > /dev/null
check "as it is by perf record" grep -q swordfish dumps.data

compile -O1 chain.c -o t
compile -O1 -Dleaf=final chain.c -o last
data=out.data
same "A killed command's status" "$(status_of sh -c './t; kill -KILL $$' 2> /dev/null)" 137
holds "A killed command's file" '^leaf;' "${CHAIN}"

rm out.data
try_perf "${record[@]}" -o out.data -- sh -c "./t; kill -INT ${STITCHER}; exec sleep 60"
holds "Interrupted" '^leaf;' "${CHAIN}"

# The stitcher is stalled until the recorder, which then has a backlog, has ended.
stitch_record -F 9999 --call-graph dwarf,16384 -o out.data -- sh -c "
	stitcher=${STITCHER}"'
	kill -STOP $stitcher; for i in 1 2 3 4 5 6; do ./t; done; ./last
	(sleep 2; kill -CONT $stitcher) &'
holds "A backlog is written" '^final;' "final;mid;top;main;${START}"

stitch_record -o out.data -- sh -c 'cp t copy; ./copy; ./copy; : > copy; ./t'
holds "A binary is overwritten" '^leaf;' "${CHAIN}"

rm out.data
same "Exit status 255" "$(status_of sh -c 'exit 255')" 255
check "which leaves a file too" [ -s out.data ]

env -i "${perf}" test -w stacks chain 100000 &
pid=$!
at_exit "kill ${pid} 2> /dev/null"
"${busy_for[@]}" "${pid}" 10
stitch_record -o out.data -p "${pid}" -- "${busy_for[@]}" "${pid}" 20
kill "${pid}"
holds "A running process" '^leaf;' "leaf;mid;chain;${WORKLOAD}"

cp out.data before.data
refused "No such command" 'No such file' stitch record -e cpu-clock:u -o out.data -- ./nothing
check "which leaves the output alone" cmp out.data before.data
refused "No such directory" 'No such file' stitch record -o nowhere/out.data -- touch ran
check "which is found before the command runs" [ ! -e ran ]

finish

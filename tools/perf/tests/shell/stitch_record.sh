#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

stitch_record() {
	run_perf stitch record -q -e cpu-clock:u -F 2000 "$@"
}

# No 8 KB dump spans such a frame, and the stack is too deep for one of 64 KB.
deep_program 9000 1000000
build "Deep" 'cc -O1 deep.c -o t' || finish

stitch_record -- ./t
holds "Frames larger than a default dump" '^f40;' "${DEEP}"
ok "No dumps are kept" [ "$(run_perf evlist -v | grep -c STACK_USER)" = 0 ]
rm t
holds "The binary is cached" '^f40;' "${DEEP}"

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
cc -O1 secret.c -o t
echo swordfish | stitch_record -o out.data -- ./t > stdout.txt
ok "Exit status" [ $? = 7 ]
ok "Standard input and output" [ "$(cat stdout.txt)" = swordfish ]
ok "No stack memory is written" [ "$(cat out.data* | grep -c swordfish)" = 0 ]

cc -O1 chain.c -o t
cc -O1 -Dleaf=final chain.c -o last
data=out.data
stitch_record -o out.data -- sh -c './t; kill -KILL $$' 2> /dev/null
ok "A killed command's status" [ $? = 137 ]
holds "A killed command's file" '^leaf;' "${CHAIN}"

# The command's parent is the recorder, whose parent is perf stitch.
rm out.data
stitch_record -o out.data -- sh -c './t; kill -INT $(cut -d " " -f 4 /proc/$PPID/stat); exec sleep 60'
holds "Interrupted" '^leaf;' "${CHAIN}"

# The stitcher is stalled until the recorder, which then has a backlog, has ended.
stitch_record -F 9999 -o out.data -- sh -c '
	stitcher=$(cut -d " " -f 4 /proc/$PPID/stat)
	kill -STOP $stitcher; for i in 1 2 3 4 5 6; do ./t; done; ./last
	(sleep 2; kill -CONT $stitcher) &'
holds "A backlog is written" '^final;' "final;mid;top;main;${START}"

stitch_record -o out.data -- sh -c 'cp t copy; ./copy; ./copy; : > copy; ./t'
holds "A binary is overwritten" '^leaf;' "${CHAIN}"

rm out.data
stitch_record -o out.data -- sh -c 'exit 255'
ok "Exit status 255" [ $? = 255 ]
ok "which leaves a file too" [ -s out.data ]

sed -i 's/top(); return/for (;;) top(); return/' chain.c
cc -O1 chain.c -o t
env -i ./t &
stitch_record -o out.data -p $! -- sleep 0.3
kill $!
holds "A running process" '^leaf;' "${CHAIN}"

cp out.data before.data
refused "No such command" 'No such file' stitch record -e cpu-clock:u -o out.data -- ./nothing
ok "which leaves the output alone" cmp out.data before.data
refused "No such directory" 'No such file' stitch record -o nowhere/out.data -- touch ran
ok "which is found before the command runs" [ ! -e ran ]

finish

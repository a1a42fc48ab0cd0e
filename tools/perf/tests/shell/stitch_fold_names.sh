#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch fold prints UTF-8, and one name for a frame

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
1 root main lambda\x2012
2 root main lambda\x2012 leaf
END
same "A name that ends in a number" "$(run_perf stitch fold)" "main;lambda_12 1
main;lambda_12;leaf 2"

# The kernel keeps 15 bytes of a program's name, and this has 16.
need_recording
cp "$(command -v bash)" 'éééééééé'
run_perf record -q -N -e cpu-clock:u -o perf.data ./éééééééé \
	-c 'for ((i = 0; i < 50000; i++)); do :; done'
same "A thread's name that is cut inside a character" \
	"$(run_perf stitch fold --comm | cut -d ';' -f 1 | grep -a '^é' | uniq)" \
	"ééééééé"$'\xef\xbf\xbd'

finish

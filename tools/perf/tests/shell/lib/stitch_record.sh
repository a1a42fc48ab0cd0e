# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# shellcheck source=unwind.sh
. "$(dirname "${BASH_SOURCE[0]}")"/unwind.sh

# shellcheck disable=SC2034 # for the tests that source this
record=(stitch record -e cpu-clock:u -o out.data)
# shellcheck disable=SC2034 # for holds
data=out.data

# Unlike SPIN, this takes as long on any machine, also in an emulated one.
cat >> burn.h <<'END'
#include <time.h>
#define SPIN_MS(ms) \
	for (clock_t end = clock() + (ms) * (CLOCKS_PER_SEC / 1000); clock() < end;) SPIN(200000)
END

# ./busy MS
cat > busy.c <<'END'
#include <stdlib.h>
#include "burn.h"
NOINLINE void leaf(int ms) { SPIN_MS(ms); }
NOINLINE void mid(int ms) { leaf(ms); sink++; }
NOINLINE void top(int ms) { mid(ms); sink++; }
int main(int argc, char **argv) { top(atoi(argv[1])); return 0; }
END
compile -O1 busy.c -o busy

# said NAME REGEX: stderr.txt has such a line.
said() {
	grep -qE -- "$2" stderr.txt || cat stderr.txt
	check "$1" grep -qE -- "$2" stderr.txt
}

# nr_samples FILE
nr_samples() {
	run_perf script -f -i "$1" -G -F tid | wc -l
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch makes stacks whole

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

deep_program
compile -O1 deep.c -o t
sample ./t
cp perf.data copy.data

count() {
	run_perf script -i "$1" -G -F tid | wc -l
}

run_perf stitch 2> summary.txt
data=perf.data.stitched holds "Default names" '^f40;' "${DEEP}"
check "No sample is lost" [ "$(count perf.data)" = "$(count perf.data.stitched)" ]
check "Summary" grep -qE "^Whole stacks: [0-9]+ of $(count perf.data) .* before, .* after" summary.txt
check "The same as --stitch" cmp <(chains perf.data --stitch) <(chains perf.data.stitched)
check "Attributes that perf 6.1 reads" grep -q 'size: 112,' <(run_perf evlist -v -i perf.data.stitched)

run_perf stitch -q -i perf.data.stitched -o again.data
check "Stitching again changes nothing" cmp perf.data.stitched again.data

data=out.data
run_perf stitch -q --no-join -o out.data
holds "--no-join" '^f40;' '(f[0-9]+;){5,9}'
run_perf stitch -q -o - | run_perf stitch -q -i - -o out.data
holds "Into a pipe" '^f40;' "${DEEP}"

ln perf.data hard.data
ln -s perf.data soft.data
for name in perf.data hard.data soft.data; do
	refused "Output ${name} is the input" 'is the input' stitch -o "${name}"
done
check "The input is unharmed" cmp perf.data copy.data

echo old > out.data
refused "Full disk" 'No space left' stitch -o /dev/full
refused "No such directory" 'No such file' stitch -o nowhere/out.data
refused "Not a recording" . stitch -i deep.c -o out.data
# The pipe keeps the limit from the test's own log.
(ulimit -f 8; refused "A limit on the size of files" 'too large' stitch -o out.data) | cat
check "A failure leaves the old output, and no other" [ "$(cat out.data*)" = old ]

sample -o - ./t | run_perf stitch -q -i - -o out.data
holds "From a pipe" '^f40;' "${DEEP}"
if has_feature zstd; then
	sample -z ./t
	run_perf stitch -q -o out.data
	holds "Compressed" '^f40;' "${DEEP}"
fi

# Two callers leave the same frames at the same places, and take turns faster than samples come.
cat > turns.c <<'END'
#include "burn.h"
NOINLINE void leaf(void) { SPIN(3000); }
NOINLINE void down(int n) { volatile char pad[1000]; pad[0] = 0; SPIN(300); n ? down(n - 1) : leaf(); sink++; }
NOINLINE void left(void) { down(20); sink++; }
NOINLINE void right(void) { down(20); sink--; }
int main(void) { for (int i = 0; i < 5000; i++) { left(); right(); } return 0; }
END
if build "Turns" 'cc -O1 turns.c -o t'; then
	sample ./t
	run_perf stitch -q -o out.data
	chains out.data | grep '^leaf;' > stacks.txt
	check "A caller in doubt is left out" \
		[ $(($(grep -cE 'left|right' stacks.txt) * 10)) -lt "$(wc -l < stacks.txt)" ]
fi

cat > recursion.c <<'END'
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void down(int n) { SPIN(20000); n ? down(n - 1) : leaf(); sink++; }
int main(void) { down(5000); return 0; }
END
if build "Recursion" 'cc -O1 recursion.c -o t'; then
	sample ./t
	run_perf stitch -q -o out.data
	chains out.data | awk -F ';' '/^leaf;/ { print NF - 1 }' | sort -u > depths.txt
	check "Recursion is cut at the limit" [ "$(cat depths.txt)" = 4096 ]
fi

finish

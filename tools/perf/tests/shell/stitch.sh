#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch makes stacks whole

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need_workload_symbols
deep=(perf test -w stacks deep)
sample "${deep[@]}"
cp perf.data copy.data

count() {
	run_perf script -i "$1" -G -F tid | wc -l
}

run_perf stitch 2> summary.txt
data=perf.data.stitched holds "Default names" '^bottom;' "${DEEP}"
check "No sample is lost" [ "$(count perf.data)" = "$(count perf.data.stitched)" ]
check "Summary" grep -qE "^Whole stacks: [0-9]+ of $(count perf.data) .* before, .* after" summary.txt
check "The same as --stitch" cmp <(chains perf.data --stitch) <(chains perf.data.stitched)
check "Attributes that perf 6.1 reads" grep -q 'size: 112,' <(run_perf evlist -v -i perf.data.stitched)

run_perf stitch -q -i perf.data.stitched -o again.data
check "Stitching again changes nothing" cmp perf.data.stitched again.data

data=out.data
run_perf stitch -q --no-join -o out.data
holds "--no-join" '^bottom;' 'bottom;(deep..;){4,8}'
run_perf stitch -q -o - | run_perf stitch -q -i - -o out.data
holds "Into a pipe" '^bottom;' "${DEEP}"

ln perf.data hard.data
ln -s perf.data soft.data
for name in perf.data hard.data soft.data; do
	refused "Output ${name} is the input" 'is the input' stitch -o "${name}"
done
check "The input is unharmed" cmp perf.data copy.data

echo old > out.data
refused "Full disk" 'No space left' stitch -o /dev/full
refused "No such directory" 'No such file' stitch -o nowhere/out.data
refused "Not a recording" 'not a perf.data' stitch -i chain.c -o out.data
# The pipe keeps the limit from the test's own log.
(ulimit -f 8; refused "A limit on the size of files" 'too large' stitch -o out.data) | cat
check "A failure leaves the old output, and no other" [ "$(cat out.data*)" = old ]

sample -o - "${deep[@]}" | run_perf stitch -q -i - -o out.data
holds "From a pipe" '^bottom;' "${DEEP}"
if has_feature zstd; then
	sample -z "${deep[@]}"
	run_perf stitch -q -o out.data
	holds "Compressed" '^bottom;' "${DEEP}"
fi

sample perf test -w stacks recursion
run_perf stitch -q -o out.data
same "Recursion is cut at the limit" \
	"$(chains out.data | awk -F ';' '/^leaf;/ { print NF - 1 }' | sort -u)" 4096

finish

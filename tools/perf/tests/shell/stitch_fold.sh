#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch fold

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
3 root main@joined walk leaf
2 root main walk leaf
4 dump-end walk leaf
1 root main a;b\rc lambda\x2012
END

same "stacks" "$(run_perf stitch fold)" "[truncated];walk;leaf 4
main;a:b c;lambda_12 1
main;walk;leaf 5"
same "options" "$(run_perf stitch fold --period --origins --comm -e cpu-clock | grep leaf)" \
	"made;[truncated];walk;leaf 4000
made;main [joined];walk;leaf 3000
made;main;walk;leaf 2000"
try_perf stitch fold -e cycles 2> err && fail "an event that is not there"
grep -q cpu-clock err || fail "the events are not listed"

make_stacks <<'END'
1 root main void\x20std::sort<int>(int*)
2 root main void\x20std::sort<long>(long*)
END
same "--short-names" "$(run_perf stitch fold --short-names)" "main;std::sort 3"
same "--marks" "$(run_perf stitch fold --short-names --marks)" "main_[j];std::sort_[j] 3"

make_stacks branches <<< "2 root main@joined leaf"
run_perf stitch -q --no-branches -o plain.data
same "--no-branches" "$(run_perf evlist -v | grep -c BRANCH) $(run_perf evlist -v -i plain.data | grep -c BRANCH)" \
	"1 0"
same "which keeps the stacks" "$(run_perf stitch fold --origins -i plain.data)" "main [joined];leaf 2"
check "and leaves a file that report takes" grep -q leaf <(run_perf report -i plain.data --stdio)

make_stacks <<< "1 root main $(printf 'down %.0s' $(seq 3000)) leaf"
same "a deep stack" "$(run_perf stitch fold | tr ';' '\n' | uniq -c | xargs)" "1 main 3000 down 1 leaf 1"

command -v cc > /dev/null || finish
has_feature dwarf-unwind || finish
need_recording --call-graph dwarf

# The first samples are cut, and only later ones show their callers.
cat > t.c <<'END'
volatile unsigned long sink;
static inline __attribute__((always_inline)) void spin(void)
{
	for (int i = 0; i < 5000000; i++)
		sink++;
}
__attribute__((noinline)) void down(int depth)
{
	volatile char pad[200];

	pad[0] = 0;
	if (depth)
		down(depth - 1);
	spin();
	sink += pad[0];
}
int main(void) { down(20); return 0; }
END
compile -O2 -g t.c -o t
run_perf record -q "${ring[@]}" -e cpu-clock:u -F 10000 --call-graph dwarf,2048 -o - -- ./t > raw.data
run_perf stitch -q -i raw.data -o stitched.data || fail "cannot stitch"

run_perf stitch fold --origins -i stitched.data > wanted
grep -q 'main \[joined\];.*;down;spin ' wanted || fail "no joined stack with an inline frame"
check "--marks tells inlined frames" grep -q ';down;down;spin_\[i\] ' \
	<(run_perf stitch fold --marks -i stitched.data)
same "samples" "$(awk '{ n += $NF } END { print n }' wanted)" \
	"$(run_perf script -i raw.data -G -F tid | wc -l)"
same "a raw file" "$(run_perf stitch fold --origins -i raw.data)" "$(cat wanted)"
same "a raw pipe" "$(run_perf stitch fold --origins -i - < <(cat raw.data))" "$(cat wanted)"
same "stat" "$(run_perf stitch stat --json -i raw.data)" "$(run_perf stitch stat --json -i stitched.data)"
run_perf stitch fold --origins --no-join -i raw.data > got
grep -q joined got && fail "--no-join"
grep -q '^\[truncated\];down;' got || fail "no cut stack with --no-join"

finish

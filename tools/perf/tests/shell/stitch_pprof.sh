#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch pprof, as go tool pprof reads it

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

need go

pprof() {
	isolated go tool pprof "$@" perf.pb.gz || fail "go tool pprof $*"
}

# The file's stacks in the form of fold, by the sample type of the name or index $1.
folded() {
	pprof -traces -symbolize=none -unit=ns -sample_index="$1" | awk '
		/^-----------\+/ { if (stack) sum[stack] += n; stack = ""; started = 1; next }
		!started || $1 ~ /:$/ { next }
		!stack { n = $1; $1 = "" }
		{ sub(/^ */, ""); sub(/ \(inline\)$/, ""); stack = $0 (stack ? ";" stack : "") }
		END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | LC_ALL=C sort
}

make_stacks <<'END'
3 root main@joined walk walk leaf
2 root main walk walk leaf
4 dump-end walk bad\xff
thread 1 worker
6 root start leaf
END
run_perf stitch pprof -q
has_feature zlib && check "it is compressed" gzip -t perf.pb.gz
same "samples" "$(folded samples)" "$(run_perf stitch fold)"
same "periods" "$(folded 1)" "$(run_perf stitch fold --period)"
check "thread labels" grep -q '^ *6 .* leaf$' \
	<(pprof -top -sample_index=samples -tagfocus thread=worker)
check "a pipe" cmp perf.pb.gz <(run_perf stitch pprof -o -)
refused "a full disk" "No space left" stitch pprof -o /dev/full

command -v cc > /dev/null || finish
has_feature dwarf-unwind || finish
need_recording --call-graph dwarf

cat > t.c <<'END'
volatile unsigned long sink;
static inline __attribute__((always_inline)) void spin(void)
{
	for (int i = 0; i < 30000000; i++) sink++;
}
__attribute__((noinline)) static void down(int depth)
{
	if (depth)
		down(depth - 1);
	spin();
}
int main(void) { down(3); return 0; }
END
compile -O2 -g -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 t.c -o t
run_perf record -q "${ring[@]}" -e cpu-clock:u --call-graph dwarf -o perf.data -- ./t
run_perf stitch pprof -q
run_perf stitch fold > wanted
rm -r t .debug

same "real stacks, with the program gone" "$(folded samples)" "$(cat wanted)"
pprof -raw > raw.txt
check "an inlined call, and its lines" grep -q ' down .*/t.c:10[: ]' \
	<(grep -A1 ' spin .*/t.c:4[: ]' raw.txt | grep -v 0x)
check "the program is the first mapping" grep -q "/t 0123456789abcdef0123456789abcdef01234567 " \
	<(grep -A1 '^Mappings' raw.txt)

finish

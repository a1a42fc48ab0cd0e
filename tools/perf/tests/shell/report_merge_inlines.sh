#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report --merge-inlines

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

need_feature dwarf
need_recording --call-graph dwarf

cat > t.c <<'END'
volatile unsigned long sink;
static inline __attribute__((always_inline)) void shared(void)
{
	for (int i = 0; i < 20000000; i++)
		sink = sink * 3 + 1;
}
__attribute__((noinline)) void one(void) { shared(); sink += 1; }
__attribute__((noinline)) void two(void) { shared(); sink += 2; }
int main(void) { one(); two(); return 0; }
END
compile -O2 -g t.c -o t
run_perf record -q -e cpu-clock:u --call-graph dwarf,1024 -o perf.data -- sh -c './t; ./t'

rows() {
	run_perf report -i perf.data --stdio -q -g none -s sym "$@" |
		awk '$4 == "shared" { print $1, $2 }' | xargs
}

# The samples that have the function anywhere, and those that have it as their leaf.
wanted=$(run_perf script -i perf.data -F period,ip,sym | awk '
	/^ *[0-9]+ *$/ { period = $1; all += period; depth = 0; seen = 0; next }
	$2 == "shared" && !seen++ { children += period; if (!depth) self += period }
	{ depth++ }
	END { printf "%.2f%% %.2f%%", 100 * children / all, 100 * self / all }')

[[ $(rows) =~ ^[0-9.]+%\ 0.00%\ [0-9.]+%\ 0.00%$ ]] || fail "rows by default: $(rows)"
same "one row" "$(rows --merge-inlines)" "$wanted"
same "one row, callee first" "$(rows --merge-inlines -g graph,100,callee)" "$wanted"
same "one row, by -S" "$(report --merge-inlines --no-children -g none -s comm,sym -S shared)" \
	"# symbol: shared ${wanted#* } t"
run_perf config report.merge-inlines=true
same "one row, by the configuration" "$(rows)" "$wanted"

finish

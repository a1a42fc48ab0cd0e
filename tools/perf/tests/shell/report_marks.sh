#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: marks of inferred frames

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
6 root main parse walk leaf
4 root main@joined parse@joined walk@joined leaf
END

# Only the ends of the run are marked, and origins do not split the path.
for style in graph fractal; do
	same "$style, callee first" \
		"$(report --no-children -s dso -g $style,callee | cut -d' ' -f5-)" \
		"leaf walk [joined 40%] parse main"
	same "$style, caller first" \
		"$(report --no-children -s dso -g $style,caller | cut -d' ' -f5-)" \
		"main [joined 40%] parse walk [joined 40%] leaf"
done
same "a hierarchy" "$(report -H --no-children -s comm,sym -g graph,callee)" \
	"100.00% made 100.00% leaf \
leaf walk [joined 40%] parse main"
report -s sym | grep -qF "parse parse [joined 40%] walk [joined 40%] leaf" ||
	fail "a graph that starts within a run has no mark"
same "folded" "$(report --no-children -s comm -g folded,caller)" \
	"100.00% made 100.00% main;parse;walk;leaf"

legend() {
	run_perf report -i perf.data --stdio "$@" | sed -n 's/^#   \[\([a-z]*\)\].*/\1/p' | xargs
}
same "the legend" "$(legend)" joined
same "the legend of folded stacks" "$(legend -g folded)" ""
same "the legend with no graphs" "$(legend -g none)" ""

run_perf report -i perf.data --stdio --no-origins | grep joined && fail "--no-origins"
run_perf config call-graph.origins=false
run_perf report -i perf.data --stdio | grep joined && fail "call-graph.origins"
same "--origins" "$(legend --origins)" joined
rm .perfconfig

# In flat mode, paths that share frames each have their own marks.
make_stacks <<'END'
50 root main walk leaf
30 root main@joined walk leaf2
15 root main walk@repaired leaf3
4 root main@lbr walk@lbr leaf4
1 root main walk leaf5@precise
END
for children in --children --no-children; do
	same "flat, $children" "$(report $children -s comm -g flat,caller | sed 's/.* made //')" \
		"50.00% main walk leaf 30.00% main [joined] walk leaf2 \
15.00% main walk [repaired] leaf3 4.00% main [lbr] walk [lbr] leaf4 \
1.00% main walk leaf5 [precise]"
done
same "the legend of all marks" "$(legend)" "joined precise repaired lbr"
same "the legend of the marks that are shown" "$(legend -g flat,10)" "joined repaired"
report --no-children -s sym -g callee | grep -qF "leaf5 [precise] walk" ||
	fail "the mark of a leaf that is not repeated under its row"

make_stacks <<< "5 root main walk@code leaf"
same "a frame from its callee's code" \
	"$(report --no-children -s comm -g flat,caller | sed 's/.* made //') $(legend)" \
	"100.00% main walk [code] leaf code"

make_stacks <<< "5 root main walk@fp leaf"
run_perf report -i perf.data --stdio | grep -i 'marks\|\[fp\|\[cfi\|\[ip' && fail "ordinary frames"

finish

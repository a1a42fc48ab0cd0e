#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: the notice about cut stacks

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

notice() {
	{ run_perf report -i perf.data --stdio "$@" > out; } 2>&1
}

make_stacks <<'END'
87 root main walk leaf
10 dump-end walk leaf
3 no-binary walk leaf
END
same "the notice" "$(notice -g folded)" "10 of 100 stacks (10.0%) end where the stack dump does.
Deep stacks need the largest dumps (--call-graph dwarf,65528), \
and large frames need -fstack-clash-protection."
grep "stacks" out && fail "the notice is on standard output"
same "--quiet" "$(notice -q)" ""

make_stacks <<'END'
10 dump-end:full walk leaf
30 dump-end:untouched walk leaf
END
same "the commonest cause" "$(notice | head -n 1)" \
	"30 of 40 stacks (75.0%) end in a large frame, whose untouched pages the kernel does not copy."

make_stacks <<< "10 no-binary walk leaf"
notice | grep -q "perf archive" || fail "no cure for a missing file"
make_stacks <<< "10 no-unwind-info walk leaf"
notice | grep -q "keep frame pointers" || fail "no cure for generated code"

make_stacks <<'END'
99 root main walk leaf
1 dump-end walk leaf
END
same "few cut stacks" "$(notice)" ""
same "the user's own limit" "$(notice --max-stack 2)" ""

finish

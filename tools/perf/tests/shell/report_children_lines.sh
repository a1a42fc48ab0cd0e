#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: Children counts a source line or file once for each sample

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

# Two calls on one line are both in every stack, and the loop is inlined from a header.
cat > loop.h <<'END'
static volatile unsigned long sink;
static inline __attribute__((always_inline)) void loop(void)
{ for (int i = 0; i < 50000000; i++) sink = sink * 3 + 1; }
END
cat > lines.c <<'END'
#include "loop.h"
#define NOINLINE __attribute__((noinline))
NOINLINE void leaf(void) { loop(); }
NOINLINE void odd(void) { leaf(); sink++; } NOINLINE void even(void) { odd(); sink++; }
int main(void) { even(); return 0; }
END
build "Lines" 'cc -O1 -g lines.c -o t' || finish
record_inlines ./t

# whole KEY ROW [OPTION...]: sorted by KEY, ROW has nearly all samples, and no row has more.
whole() {
	run_perf report -i perf.data --stdio -q -g none --children -s "$1" "${@:3}" |
		awk -v row="$2" '$1 + 0 > 100 { over = 1 }
				 $NF ~ row && $1 + 0 > 80 { found = 1 }
				 END { exit over || !found }'
	verdict "$*" $?
}

whole srcline '^lines.c:4$'
whole srcline '^lines.c:4$' --no-inline
whole srcline '^lines.c:3$'
whole srcline '^loop.h:3$'
whole srcfile '^lines.c$'
whole srcfile '^lines.c$' --no-inline
whole srcfile '^loop.h$'
whole symoff '^main[+]0x..?$'

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat: the cures for how a recording was made work

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

# FRAME bytes in each of DEPTH frames, all touched unless SPARSE is set. Only the leaf takes time.
cat > t.c <<'END'
#include <string.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(100000000); }
NOINLINE void down(int depth)
{
	char pad[FRAME];

#ifndef SPARSE
	memset(pad, 0, sizeof(pad));
#endif
	asm volatile("" : : "r" (pad) : "memory");
	if (depth > 1)
		down(depth - 1);
	else
		leaf();
	sink++;
}
int main(void) { down(DEPTH); return 0; }
END

# program FRAME DEPTH [FLAG...]
program() {
	compile -O2 -fomit-frame-pointer -fno-stack-clash-protection -DFRAME="$1" -DDEPTH="$2" \
		"${@:3}" t.c -o t
}

STITCH_RECORD="Record with 'perf stitch record'"

program 8 200
plain ./t
ails "No callchain" "^no-callchain .*: ${STITCH_RECORD}"
stitched ./t
cured

if [ "$(uname -m)" = x86_64 ]; then
	plain -g ./t
	ails "No frame pointers" "^no-frame-pointer in .*/t leaf: ${STITCH_RECORD}"
	stitched ./t
	cured
fi

program 8 200 -fno-omit-frame-pointer
plain --call-graph fp,100 ./t
ails "A long chain" "^chain-limit .*: ${STITCH_RECORD}"
stitched ./t
cured

stitched -e cpu-clock/call-graph=no,name=flat/u ./t
ails "An event without dumps" "^no-callchain .*: Leave the choice of call graph" -e flat
stitched -e cpu-clock/name=flat/u ./t
cured -e flat

program 8 1
stitched --call-graph fp ./t
ails "Frame pointers by stitch record" "^no-frame-pointer .*: Leave the choice of call graph"
stitched ./t
cured

program 1000 20
plain --call-graph dwarf ./t
ails "A full dump" "^full-dump in .*/t down: ${STITCH_RECORD}"
stitched ./t
cured

stitched --call-graph dwarf,4096 ./t
ails "A full dump of stitch record" "^full-dump .*: Ask for .* --call-graph dwarf,65528\.$"
stitched --call-graph dwarf,65528 ./t
cured

program 32768 1 -DSPARSE
plain --call-graph dwarf,65528 ./t
ails "An untouched page" "^untouched-page in .*/t down: ${STITCH_RECORD}"
stitched ./t
cured

program 10000 60
stitched --stacks=dump ./t
ails "The largest dump" "^largest-dump .*: Build with .*-fno-omit-frame-pointer[^']*$"
program 10000 60 -fno-omit-frame-pointer
stitched --stacks=dump ./t
cured

program 4000 200 -fno-omit-frame-pointer
stitched --stacks=dump ./t
ails "Too deep for frame pointers too" "^too-deep .*: None"

# Two cures are for perf report alone.
notice() {
	{ run_perf report --stdio -g none "$@" > /dev/null; } 2>&1 | tr '\n' ' '
}
plain --call-graph dwarf perf test -w stacks deep 5
matches "Not joined: the cure is given" "$(notice)" "end where the 8 KB dump does\. Try --stitch"
rose "Not joined: the cure works" "$(whole_percent --no-join)" "$(whole_percent)"
same "Not joined: the cure is not given again" "$(notice --stitch | grep -c 'Try --stitch')" 0

program 8 200
plain --call-graph dwarf,16384 ./t
matches "127 frames: the cure is given" "$(notice)" "Try --stitch, or a higher --max-stack"
same "127 frames: the cure works" "$(notice --stitch | grep -c 'stacks .* end')" 0

# The recorder is stopped while the program runs, so all depends on its ring buffers.
program 8 1 -fno-omit-frame-pointer
lost_percent() {
	# shellcheck disable=SC2016 # for the inner shell
	plain "$@" sh -c 'kill -STOP $PPID; ./t; kill -CONT $PPID; sleep 0.2; ./t'
	query "100 * s['lost'] // (s['lost'] + s['samples'])"
}
lost=$(lost_percent -F 10000 -m 1)
matches "Lost samples: the warning" "$(run_perf stitch stat | tr '\n' ' ')" \
	"Warning: [0-9]+ samples \([0-9.]+%\) were lost, so shares may be skewed\. .*-F.*-m"
check "Lost samples: many" [ "${lost}" -ge 20 ]
same "Lost samples: -m works" "$(lost_percent -F 10000 -m 128)" 0
same "Lost samples: -F works" "$(lost_percent -F 50 -m 1)" 0

finish

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Compares whole stacks, written leaf first with a ';' after each frame, with
# the known ones. A frame is a symbol; inline frames are left out.

# shellcheck source=harness.sh
. "$(dirname "${BASH_SOURCE[0]}")"/harness.sh

need_feature dwarf
need_recording --call-graph dwarf

# What comes after main(), with or without libc's debug symbols.
START='([^;]*;){1,2}_start;'

STYLES=(libdw)
if has_feature libunwind; then
	STYLES+=(libunwind)
fi
# Every perf that comes with this test has the style. Asking perf would hide its loss.
STYLES+=(cfi)

cat > burn.h <<'END'
#define NOINLINE __attribute__((noinline))
static volatile unsigned long sink;
/* Takes about a tenth of a second for each hundred million. */
#define SPIN(n) for (long i = 0; i < (n); i++) sink = sink * 3 + 1
END

cat > chain.c <<'END'
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void mid(void) { leaf(); sink++; }
NOINLINE void top(void) { mid(); sink++; }
int main(void) { top(); return 0; }
END
# shellcheck disable=SC2034 # for the tests that source this
CHAIN="leaf;mid;top;main;${START}"

# In a recorded shell: the process of perf that unwinds and writes. Its child is the recorder.
# shellcheck disable=SC2034,SC2016 # for the tests that source this, and for that shell
STITCHER='$(cut -d " " -f 4 /proc/$PPID/stat)'

# sample [OPTION...] COMMAND...: record with the default dump size.
sample() {
	run_perf record -q "${ring[@]}" -e cpu-clock:u -F 4000 --call-graph dwarf -o perf.data "$@"
}

# chains FILE [OPTION...]: a line for each sample; an empty one if it has no frames.
# If $with_stop is set, the line ends in the name of its stop.
chains() {
	run_perf script -i "$@" -F "tid,ip,sym${with_stop:+,origin}" --no-inline --max-stack 8192 | awk '
		/^\t\[stop: /	{ sub(/^.*: /, ""); sub(/[],].*/, ""); printf "%s", $0; next }
		/^\t/	{ sub(/^[ \t]*[0-9a-f]+ /, ""); sub(/ \[[a-z]+\]$/, ""); printf "%s;", $0; next }
		!NF	{ print "" }'
}

# holds NAME SELECT STACK [OPTION...]: in perf.data, or the file that $data names, 97% of
# the samples that match SELECT or have no frames match STACK from end to end.
holds() {
	local name=$1 select=$2 stack=$3 all right
	shift 3

	chains "${data:-perf.data}" "$@" 2> stderr.txt | grep -E "${select}|^$" > stacks.txt
	all=$(wc -l < stacks.txt)
	right=$(grep -cxE "${stack}" stacks.txt)
	if [ "${right}" -ge 10 ] && [ $((right * 100)) -ge $((all * 97)) ]; then
		verdict "${name}" 0
	else
		echo "${right} of ${all} samples are ${stack} The commonest other is:"
		grep -vxE "${stack}" stacks.txt | sort | uniq -c | sort -rn | head -n 1 | cut -c 1-300
		verdict "${name}" 1
	fi
}

# all_hold NAME SELECT STACK: the same for each unwinder, but those that $except names.
all_hold() {
	local style

	for style in "${STYLES[@]}"; do
		[ "${style}" = "${except-}" ] || holds "$1, ${style}" "$2" "$3" --unwind-style="${style}"
	done
}

# try NAME SCRIPT [SELECT STACK]: build ./t, record it, and compare in each unwinder.
try() {
	build "$1" "$2" || return 0
	sample ./t
	all_hold "$1" "${3:-^leaf;}" "${4:-${CHAIN}}"
}

# The stacks of "perf test -w stacks". Which of perf's own functions are inlined varies.
# shellcheck disable=SC2034 # for the tests that source this
{
	WORKLOAD="stacks;([^;]*;){1,6}main;${START}"
	DEEP="bottom;$(printf 'deep%02d;' {39..0})${WORKLOAD}"
	HUGE=${DEEP//deep/huge}
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds and records a program whose inline frames and lines are known.
# Sourcing this moves into a scratch directory. End with "finish".

perf=$(realpath "$(command -v perf)")
scratch=$(mktemp -d /tmp/__perf_test.XXXXXX) || exit 1
trap 'rm -rf "${scratch}"' EXIT
cd "${scratch}" || exit 1

# A failure is noted in a file, so that it counts inside a pipe too.
run_perf() {
	env -i PATH="${PATH}" HOME="${scratch}" "${perf}" "$@" || ! touch "${scratch}/failed"
}

# verdict NAME STATUS
verdict() {
	local outcome=passed

	[ "$2" = 0 ] || outcome=failed
	echo "$1: ${outcome}"
	touch "${outcome}"
}

# build NAME SCRIPT: make ./t afresh, unless this toolchain cannot.
build() {
	rm -rf t t.dwp .debug
	bash -ec "$2" > build.log 2>&1 || ! echo "$1: skipped: $(head -n 1 build.log)"
}

finish() {
	[ ! -e failed ] || exit 1
	[ -e passed ] || exit 2
	exit 0
}

run_perf check feature -q dwarf || exit 2
run_perf record -q -N -e cpu-clock:u --call-graph dwarf -o /dev/null true || exit 2

cat > t.c <<'END'
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
volatile unsigned long sink;
INLINE void inner(void) { for (int i = 0; i < 1000000; i++) sink = sink * 3 + 1; }
INLINE void outer(void) { inner(); sink++; }
NOINLINE void spin(void) { outer(); }
INLINE void via(void) { spin(); }
NOINLINE void work(void) { via();
	sink++; }
int main(void) { for (int i = 0; i < 40; i++) work(); return 0; }
END

# The stack of t.c, as inline_stacks() prints it.
T_STACK='inner t.c:4 (inlined);outer t.c:5 (inlined);spin t.c:6;'
# shellcheck disable=SC2034 # for layouts in which unwinding is not what is tested
T_LEAF=${T_STACK}
T_STACK+='via t.c:7 (inlined);work t.c:8;main t.c:10;'

# record_inlines COMMAND...
record_inlines() {
	run_perf record -q -e cpu-clock:u -F 4000 --call-graph dwarf,2048 -o perf.data "$@"
}

# inline_stacks [OPTION...]: a line for each sample, "function file:line;" for each frame.
inline_stacks() {
	run_perf script -i perf.data -F ip,sym,srcline "$@" | awk '
		/^\t/	{ sub(/^[ \t]*[0-9a-f]+ /, ""); printf "%s%s", sep, $0; sep = ";"; next }
		/^ /	{ sub(/^ +/, " "); printf "%s", $0; next }
		sep	{ print ";"; sep = "" }'
}

# expect_inlines NAME STACK [OPTION...]: most samples in perf.data start with STACK.
expect_inlines() {
	local name=$1 stack=$2 all right
	shift 2

	inline_stacks "$@" > stacks.txt
	all=$(wc -l < stacks.txt)
	right=$(cut -c "1-${#stack}" stacks.txt | grep -cxF "${stack}")
	if [ "${right}" -ge 10 ] && [ $((right * 2)) -gt "${all}" ]; then
		verdict "${name}" 0
	else
		echo "${right} of ${all} samples have ${stack} The commonest is:"
		sort stacks.txt | uniq -c | sort -rn | head -n 1
		verdict "${name}" 1
	fi
}

# try_inlines NAME SCRIPT [STACK]: build ./t, record it and compare its stack.
try_inlines() {
	build "$1" "$2" || return 0
	record_inlines ./t
	expect_inlines "$1" "${3:-${T_STACK}}"
}

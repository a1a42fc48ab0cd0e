# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds and records a program whose inline frames and lines are known.
# Sourcing this moves into a scratch directory, with a build-id cache of its own.

perf=$(realpath "$(command -v perf)")
work=$(mktemp -d /tmp/__perf_test.inline.XXXXXX)
trap 'rm -rf "${work}"' EXIT
trap 'exit 1' TERM INT
cd "${work}" || exit 1

passed=0
failed=0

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

# The stack of t.c, as stacks() prints it.
T_STACK='inner t.c:4 (inlined);outer t.c:5 (inlined);spin t.c:6;'
T_STACK+='via t.c:7 (inlined);work t.c:8;main t.c:10;'

run_perf() {
	env -i PATH="${PATH}" HOME="${work}" "${perf}" "$@"
}

# record COMMAND...
record() {
	run_perf record -q -e cpu-clock:u -F 4000 --call-graph dwarf,2048 -o perf.data "$@"
}

# stacks [OPTION...]: one line for each sample, "function file:line;" for each frame.
stacks() {
	run_perf script -i perf.data -F ip,sym,srcline "$@" | awk '
		/^\t/	{ sub(/^[ \t]*[0-9a-f]+ /, ""); printf "%s%s", sep, $0; sep = ";"; next }
		/^ /	{ sub(/^ +/, " "); printf "%s", $0; next }
		sep	{ print ";"; sep = "" }'
}

# verdict NAME STATUS
verdict() {
	if [ "$2" -eq 0 ]; then
		echo "$1 [Success]"
		passed=$((passed + 1))
	else
		echo "$1 [Failed]"
		failed=$((failed + 1))
	fi
}

# expect NAME STACK [OPTION...]: most samples in perf.data start with STACK.
expect() {
	local name=$1 stack=$2 all right
	shift 2

	stacks "$@" > stacks.txt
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

# build NAME SCRIPT: make ./t afresh, or skip the case if this toolchain cannot.
build() {
	rm -rf t t.dwp .debug
	if ! bash -ec "$2" > build.log 2>&1; then
		echo "$1 [Skipped: $(head -n 1 build.log)]"
		return 1
	fi
}

# check NAME SCRIPT [STACK]: build ./t, record it and compare its stack.
check() {
	build "$1" "$2" || return 0
	record ./t
	expect "$1" "${3:-${T_STACK}}"
}

finish() {
	[ "${failed}" -eq 0 ] || exit 1
	[ "${passed}" -gt 0 ] || exit 2
	exit 0
}

if ! run_perf check feature -q dwarf; then
	echo "[Skipped: perf was built without libdw]"
	exit 2
fi
if ! record true; then
	echo "[Skipped: cannot record DWARF call graphs]"
	exit 2
fi

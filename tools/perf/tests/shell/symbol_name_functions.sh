#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --name-functions tells stripped functions apart

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

need nm objcopy objdump

# name_of FUNCTION: what it is to be called in ./t, going by ./full.
name_of() {
	printf 't+%#x' "0x$(nm full | awk -v name="$1" '$3 == name { print $1 }')"
}

for flags in "-static" "-static-pie" "-no-pie" "-fPIE -pie -Wl,--export-dynamic-symbol=mid" \
	     "-fPIE -pie"; do
	build "${flags}" "cc -O1 ${flags} chain.c -o full; objcopy -S full t" || continue
	sample ./t
	mid=$(name_of mid)
	[[ ${flags} == *export* ]] && mid=mid
	stack="$(name_of leaf);${mid};$(name_of top);$(name_of main);"
	stack=${stack//+/\\+}
	holds "${flags}" "^${stack%%;*};" "${stack}.*" --name-functions

	run_perf annotate --stdio --name-functions -s "$(name_of leaf)" > annotate.txt
	check "${flags}: perf annotate" grep -qE "^ +[0-9.]+ +: +$(name_of leaf | cut -d x -f 2):" \
		annotate.txt
done
leaf=$(name_of leaf)

hottest() {
	run_perf report --stdio -q --no-children -g none -s sym "$@" | awk 'NR == 1 { print $3 }'
}

same "perf report" "$(hottest --name-functions)" "${leaf}"
check "Not by default" grep -qx '0x[0-9a-f]*' <(hottest)
check "perf diff" grep -qF "${leaf}" <(run_perf diff --name-functions perf.data perf.data)
run_perf config symbol.name-functions=true
same "The config key" "$(hottest)" "${leaf}"
check "--no-name-functions" grep -qx '0x[0-9a-f]*' <(hottest --no-name-functions)
rm .perfconfig

# One symbol has no size, and one function has no unwind entry.
cat > asm.c <<'END'
#include "burn.h"
asm(".text; .globl sizeless; .type sizeless, %function; sizeless: nop; nop");
static NOINLINE void leaf(void) { SPIN(20000000); }
void bare(void);
int main(void) { leaf(); bare(); return 0; }
END
echo '#include "burn.h"
void bare(void) { SPIN(20000000); }' > bare.c
if build "Assembly" '
	cc -O1 -c -fno-asynchronous-unwind-tables -fno-unwind-tables bare.c
	cc -O1 -fno-toplevel-reorder -Wl,--export-dynamic-symbol={sizeless,main} asm.c bare.o -o full
	objcopy -S full t'; then
	sample ./t
	run_perf script -G -F ip,sym,dso --name-functions | grep '/t)$' > script.txt
	check "After a symbol without a size" test "$(grep -cF "$(name_of leaf)" script.txt)" -ge 10
	check "No entry, no name" test "$(grep -cF '[unknown]' script.txt)" -ge 10
fi

finish

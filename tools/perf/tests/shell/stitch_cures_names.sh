#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat: the cures for frames without a name work

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

need objcopy

sed -i 's/20000000/100000000/' chain.c
compile -O2 -fomit-frame-pointer chain.c -o t
objcopy --only-keep-debug t away
cp away t.debug
objcopy --strip-all --add-gnu-debuglink=t.debug t
rm t.debug
stitched -N ./t
lacks_names "A stripped file" '/t$' "stripped: install its debug package.*--name-functions"
matches "The warning" "$(run_perf stitch stat)" "^Warning: [0-9]+ of [0-9]+ frames .* have no name"
named --name-functions
mv away t.debug
named

mkdir -p "root${PWD}"
mv t t.debug "root${PWD}"
lacks_names "A file that was not kept" '/t$' "^Record without -N, .* or point --symfs"
named --symfs root
cp "root${PWD}"/t* .
stitched ./t
rm t t.debug
named

mv .debug cache
lacks_names "A missing file" '/t$' "^Point --symfs .*'perf archive'\.$"
# This is what 'perf archive' would bring.
mv cache .debug
named

compile -O2 -s -fno-asynchronous-unwind-tables -fno-unwind-tables chain.c -o t
stitched -N ./t
lacks_names "No unwind entries to name functions by" '/t$' "a build that has symbols\.$"
compile -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables chain.c -o t
stitched -N ./t
named

compile -O2 -fomit-frame-pointer chain.c -g -o kept
removed=(sh -c 'cp kept t; ./t; rm t')
plain -N "${removed[@]}"
lacks_names "A program that was removed" '/t$' "'perf stitch record' keeps"
stitched "${removed[@]}"
named

if [ "$(uname -m)" = x86_64 ]; then
	# The register points at what looks like a frame record.
	cat > junk.c <<'END'
static long record[2] = { 0, 0x1234 };
int main(void)
{
	long rounds = 300000000;

	asm volatile("mov %1, %%rbp; 1: dec %0; jnz 1b" : "+r" (rounds) : "r" (record) : "rbp");
	return 0;
}
END
	compile -O2 -fomit-frame-pointer junk.c -o t
	plain -g ./t
	lacks_names "False frames" '^\[unknown' "false frames\. Record with 'perf stitch record'"
	stitched ./t
	named
fi

# A kernel of 16 MB that is not this one, with one sample in it.
perf_file kernel-pipe 0xffffffff81000000 0x1000000 0xffffffff81000100 1.0.0 x86_64 > perf.data
lacks_names "Another kernel" 'kernel' "^Give --kallsyms"
: > kallsyms
lacks_names "A copy without symbols" 'kernel' "copy /proc/kallsyms as root" --kallsyms kallsyms
printf '%s T %s\n' ffffffff81000000 _text ffffffff81000080 there ffffffff81001000 _etext > kallsyms
named --kallsyms kallsyms

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch record keeps what it has, and switches files (exclusive)

# shellcheck source=lib/stitch_record.sh
. "$(dirname "$0")"/lib/stitch_record.sh

need prlimit
record+=(-F 999)

# killed_after SCRIPT [OPTION...]: sets $data to what is left.
killed_after() {
	rm -f out.data*
	isolated "${perf}" "${record[@]}" -q "${@:2}" -- sh -c "$1; sleep 2; kill -KILL ${STITCHER}"
	data=$(echo out.data*)
}

# is_complete NAME: $data can be read without a word of warning.
is_complete() {
	same "$1" "$(run_perf report -i "${data}" --stdio 2>&1 > /dev/null | grep -i 'warning: ')" ""
	check "with its features" grep -q '^# arch' <(run_perf report -i "${data}" --header-only)
}

compile -O1 -Dleaf=final busy.c -o last
killed_after './busy 300; ./last 100'
holds "SIGKILL: all but two seconds are there" '^final;' "final;mid;top;main;${START}"
is_complete "in a complete file"

# Samples that are cut wait for later ones.
cat > cut.c <<'END'
#include "burn.h"
NOINLINE void deep(void) { SPIN_MS(700); }
NOINLINE void down(int n)
{
	volatile char pad[2000];

	pad[0] = 0;
	n ? down(n - 1) : deep();
	sink += pad[0];
}
NOINLINE void outer(void) { down(8); SPIN_MS(100); }
int main(void) { outer(); return 0; }
END
compile -O1 -fomit-frame-pointer cut.c -o t
killed_after './t; ./last 100' --call-graph dwarf,4096
holds "SIGKILL while samples wait to be joined" '^final;' "final;mid;top;main;${START}"

data=out.data
rm -f out.data*
run_perf "${record[@]}" --call-graph dwarf,4096 -- sh -c './t; sleep 1; ./t' 2> stderr.txt
said "Their draft is replaced" "^Wrote $(nr_samples out.data) samples"
same "and nothing else is left" "$(echo out.data*)" out.data

# A limit on file size fails a write as a full disk does.
for kb in 40 150; do
	for command in './busy 60000' 'while ./t; do :; done'; do
		rm -f out.data*
		isolated prlimit --fsize=$((kb * 1024)) "${perf}" "${record[@]}" -N \
			--call-graph dwarf,4096 -- sh -c "${command}" 2> stderr.txt
		check "No room beyond ${kb} KB fails '${command}'" [ $? != 0 ]
		said "and says where the samples are" 'until then is in .*out\.data\.$'
		check "The room is used" [ "$(stat -c %s out.data)" -gt $(((kb - 20) * 1024)) ]
		check "by samples" [ "$(nr_samples out.data)" -gt $((2 * kb)) ]
		is_complete "in a complete file"
	done
done

# all_complete NAME NR: out.data.* are that many at least, and together hold what was written.
all_complete() {
	local files=(out.data.*) sum=0

	check "$1: ${#files[@]} files" [ "${#files[@]}" -ge "$2" ]
	for data in "${files[@]}"; do
		sum=$((sum + $(nr_samples "${data}")))
	done
	said "which have each sample once" "^Wrote ${sum} samples to ${#files[@]} files"
	for data in "${files[@]}"; do
		run_perf script -i "${data}" -G -F comm,ip,sym
	done | awk '$3 ~ /^(leaf|\[unknown\])$/ { print $1, $3 }' | sort | uniq -c | sort -rn > names.txt
	check "and its names" awk 'NR == 1 { n = $1; ok = $2 == "busy" && $3 == "leaf"; next }
				   { rest += $1 } END { exit !ok || rest > n / 50 }' names.txt
}

# The process is no child of perf's, and its binary is gone.
rm -f out.data*
mkdir gone
cp busy gone/
run_perf "${record[@]}" --switch-output=50K -- sh -c 'gone/busy 1500; rm -r gone' 2> stderr.txt
all_complete "--switch-output=50K" 3
data=$(printf '%s\n' out.data.* | sed -n 2p)
holds "A later file by itself" '^leaf;' "${CHAIN}"
check "has the size" [ $(($(stat -c %s "${data}") / 1024 / 25)) = 2 ]

rm -f out.data*
run_perf "${record[@]}" --switch-output=1s -- sh -c './busy 200; sleep 2; ./busy 200' 2> stderr.txt
all_complete "--switch-output=1s" 3

# A child that does not exec has its parent's mappings, long after that has ended.
cat > daemon.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN_MS(400); }
int main(int argc, char **argv)
{
	if (fork())
		return 0;

	leaf();
	kill(atoi(argv[1]), SIGUSR2);
	sleep(1);
	leaf();
	return 0;
}
END
mkdir daemon
compile -O1 daemon.c -o daemon/busy
rm -f out.data*
run_perf "${record[@]}" --switch-output -- sh -c "daemon/busy ${STITCHER} | cat" 2> stderr.txt
all_complete "SIGUSR2" 2
holds "A forked process in the last file" '^leaf;' "leaf;main;${START}"

# Its perf map names the code anew half way through, and is gone afterwards.
cat > generator.c <<'END'
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include "burn.h"
int main(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3";
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];

	sprintf(path, "/tmp/perf-%d.map", getpid());
	puts(path);
	for (int i = 1; i <= 2; i++) {
		FILE *map = fopen(path, "a");

		code = memcpy(code + 64, loop, sizeof(loop));
		fprintf(map, "%lx 40 generated%d\n", (unsigned long)code, i);
		fclose(map);
		while (clock() < i * CLOCKS_PER_SEC)
			((void (*)(long))code)(1000000);
	}
	return 0;
}
END
if [ "$(uname -m)" = x86_64 ]; then
	compile -O1 generator.c -o t
	rm -f out.data*
	rm "$(run_perf "${record[@]}" -q --switch-output=30K -- ./t)"
	for data in out.data.*; do
		run_perf script -i "${data}" -G -F ip,sym,dso
	done | awk '/perf-[0-9]+\.map/ { print $2 }' | uniq > names.txt
	same "Generated code has its names in each file" "$(cat names.txt)" $'generated1\ngenerated2'
fi

rm -f out.data*
run_perf "${record[@]}" --switch-output=20K --switch-max-files=2 -- ./busy 1000 2> stderr.txt
same "--switch-max-files" "$(ls out.data*)" \
	"$(sed -n 's/.* Dump .*\(out\.data.*\) ]$/\1/p' stderr.txt | tail -n +2 | tail -n 2)"

rm -f out.data*
data=out.data
run_perf "${record[@]}" --max-size=100K -- ./busy 60000 2> stderr.txt
check "--max-size" [ $(($(stat -c %s out.data) / 1024 / 25)) = 4 ]
holds "leaves a whole file" '^leaf;' "${CHAIN}"

refused "Switching a pipe" 'need a file' stitch record --switch-output -o - -- true

finish

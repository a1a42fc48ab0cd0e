#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf inject --convert-callchain loses nothing

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

cat > threads.c <<'END'
#include <pthread.h>
#include "burn.h"
NOINLINE void leaf(void) { SPIN(20000000); }
NOINLINE void down(int n) { n ? down(n - 1) : leaf(); sink++; }
void *thread(void *arg) { down(199); return arg; }
int main(void) { pthread_t t; pthread_create(&t, 0, thread, 0); return pthread_join(t, 0); }
END
compile -O1 -pthread threads.c -o t

stack='leaf;(down;){200}thread;[^;]*;[^;]*;'
data=out.data

sample ./t
for style in "${STYLES[@]}"; do
	run_perf inject --convert-callchain --unwind-style="${style}" -i perf.data -o out.data
	holds "A thread 200 frames deep, ${style}" '^leaf;' "${stack}"
done
check "No dumps are left" [ "$(run_perf evlist -v -i out.data | grep -c STACK_USER)" = 0 ]

rm out.data
run_perf inject --convert-callchain -i - < <(sample -o - ./t) > out.data
holds "Pipes" '^leaf;' "${stack}"

run_perf inject --convert-callchain -b -i perf.data -o out.data
holds "With build IDs" '^leaf;' "${stack}"

if has_feature zstd; then
	sample -z ./t
	run_perf inject --convert-callchain -i perf.data -o out.data
	holds "Compressed" '^leaf;' "${stack}"
fi

run_perf record -q -e cpu-clock:u -o perf.data ./t
refused "No dumps" 'requires DWARF' inject --convert-callchain -i perf.data -o out.data

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Read a compressed file whose blocks span records

# shellcheck source=lib/perf_file.sh
. "$(dirname "$0")/lib/perf_file.sh"

need_recording
need_feature zstd

# Six bits a byte compress a little, so that zstd does not store them as they are.
compile -O2 -x c -o noise - <<'END'
int main(void)
{
	volatile unsigned char stack[60000];
	unsigned long long state = 1;

	for (long i = 0; i < 100000000; i++) {
		state = state * 6364136223846793005ULL + 1;
		stack[i % sizeof(stack)] = state >> 58;
	}
	return 0;
}
END
run_perf record -q -e cpu-clock:u -F 500 -z --call-graph dwarf,60000 -o perf.data -- ./noise
[ "$(count_samples perf.data)" -ge 5 ] || fail "$(cat err)"

finish

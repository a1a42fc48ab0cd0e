#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch without memory, or with an input that shrinks

# shellcheck source=lib/stitch_record.sh
. "$(dirname "$0")"/lib/stitch_record.sh

need prlimit truncate
sample ./busy 1000

# From too little to load perf, up to enough.
nr_refused=0
for ((mb = 16; mb < 1000; mb += 8)); do
	limited=(prlimit --as=$((mb << 20)) "${perf}")
	isolated "${limited[@]}" version &> /dev/null || continue
	isolated "${limited[@]}" stitch -q -o out.data 2> stderr.txt && break
	said "${mb} MB are too few" 'memory'
	nr_refused=$((nr_refused + 1))
	same "and leave no output" "$(compgen -G 'out.data*')" ""
done
if [ "${mb}" -lt 1000 ]; then
	check "Some limit was too low" [ "${nr_refused}" -gt 0 ]
	holds "The first that is not gives whole stacks" '^leaf;' "${CHAIN}"
else
	skip_case "Too little memory" "perf runs under no limit, as with a sanitizer"
fi

# perf is held up by its output, until the input has been cut.
sample ./busy 3000
"${perf}" stitch -q -o - 2> stderr.txt | {
	head -c 1000
	truncate -s 100000 perf.data
	cat
} > /dev/null
same "An input that shrinks" "${PIPESTATUS[0]}" 255
said "is named" '^perf.data became shorter'

finish

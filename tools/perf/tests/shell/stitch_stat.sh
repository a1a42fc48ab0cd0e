#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

# query EXPRESSION [OPTION...]: evaluates it on the JSON object s.
query() {
	run_perf stitch stat --json "${@:2}" | "$PYTHON" -c "
import json, sys
s = json.loads(sys.stdin.buffer.read().decode('utf-8'))
print(ascii($1))"
}

make_stacks <<'END'
5 root main@joined walk leaf
2 root main walk@repaired leaf
2 dump-end odd\xff"\x1b leaf@precise
1 no-unwind-info leaf
END

same "totals" "$(query "(s['samples'], s['whole'])")" "(10, 7)"
same "stops" "$(query "{k: v for k, v in s['stops'].items() if v}")" \
	"{'root': 7, 'dump-end': 2, 'no-unwind-info': 1}"
same "origins" "$(query "{k: v for k, v in s['origins'].items() if v}")" \
	"{'ip': 8, 'cfi': 9, 'joined': 5, 'precise': 2, 'repaired': 2}"
same "skid" "$(query "s['skid']")" "{'repaired': 2, 'unrepaired': 2}"
same "breaks" "$(query "[(b['stop'], b['functions']) for b in s['breaks']]")" \
	"[('dump-end', [{'function': 'odd\\ufffd\"\\x1b', 'samples': 2}]), \
('no-unwind-info', [{'function': 'leaf', 'samples': 1}])]"
same "a pipe" "$(run_perf stitch -q -i perf.data -o - | query "s" -i -)" "$(query s)"

run_perf stitch stat > out || fail "text"
same "the first line" "$(head -1 out)" "7 of 10 stacks (70.0%) are whole."
grep -q "dwarf,65528" out || fail "no cure for short dumps"
grep -q "keep frame pointers" out || fail "no cure for generated code"
grep -q $'\e' out && fail "a name steers the terminal"
grep -q "reuses" out && fail "a false warning"

echo "10000000 100 later" >> /tmp/perf-$$.map
same "reused addresses" "$(query "[m['reused'] for m in s['reused_perf_maps']]")" "[1]"
run_perf stitch stat | grep -q "perf-$$.map reuses addresses" || fail "no warning"

try_perf stitch stat -i missing 2> /dev/null && fail "a missing file"

finish

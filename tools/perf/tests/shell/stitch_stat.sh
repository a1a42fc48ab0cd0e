#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

make_stacks <<'END'
5 root main@joined walk leaf
2 root main walk@repaired leaf
2 dump-end odd\xff"\x1b leaf@precise
1 no-unwind-info leaf
END

same "totals" "$(query "(s['samples'], s['whole'])")" "(10, 7)"
same "measured" "$(query "s['measured']")" 2
same "lost" "$(query "s['lost']")" 0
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
grep -q "Warning" out && fail "a false warning"

echo "10000000 100 later" >> /tmp/perf-$$.map
same "reused addresses" "$(query "[m['reused'] for m in s['reused_perf_maps']]")" "[1]"
run_perf stitch stat | grep -q "perf-$$.map reuses addresses" || fail "no warning"

make_stacks <<'END'
1500 root main calm work fill
500 root main calm+5 work fill
30 root main noisy work fill
10 root main noisy work+5 fill
1 root main rare work fill
9 root main guessed@joined work fill
9 root main other leaf
200 dump-end:full+contested work fill deep
100 dump-end:full+contested work+5 fill deep
20 dump-end:full+unproven fill deep
100 dump-end:untouched handle leaf
2 dump-end:absent leaf
2 bad-frame odd
END
same "causes, of 0.1% or more" "$(query "[(c['cause'], c['stop'], c['samples']) for c in s['causes']]")" \
	"[('full-dump', 'dump-end', 320), ('untouched-page', 'dump-end', 100)]"
same "breaks, likewise" "$(query "[(b['stop'], b['samples']) for b in s['breaks']]")" \
	"[('dump-end', 422)]"
same "the counts have them all" "$(query "s['stops']['dump-end'], s['stops']['bad-frame']")" \
	"(422, 2)"
same "not joined" "$(query "s['not_joined']")" "{'contested': 300, 'unproven': 20}"
same "rivals" "$(query "[(c['function'], c['samples'],
		[(r['function'], r['samples']) for r in c['callers']]) for c in s['contested']]")" \
	"[('work', 300, [('calm', 2000), ('noisy', 40), ('rare', 1)])]"
same "--top" "$(query "len(s['contested'][0]['callers'])" --top 2)" 2
run_perf stitch stat > out
check "rivals, in text" grep -q "40 stacks show the caller noisy$" out
check "two calls of one caller" grep -q "2000 stacks show the caller calm, at 2 rival calls$" out
grep -q bad-frame out && fail "a rare cause, in text"

try_perf stitch stat -i missing 2> /dev/null && fail "a missing file"

finish

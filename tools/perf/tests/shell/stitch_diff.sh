#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch diff

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

# make_file NAME: a stitched file keeps its names when the next is made.
make_file() {
	make_stacks
	run_perf stitch -q -o "$1"
}

# The functions of the after come in another order, so they have other addresses.
make_file before.data <<'END'
900 root main render
300 root main checksum
400 root main parse.isra.0 parse.isra.0
20 root main rare
END
make_file after.data <<'END'
30 root main rare
410 root main parse.constprop.1 parse.constprop.1
900 root main render
200 root main cache
END

# ask EXPRESSION ARGUMENT...: its value, with the JSON as d and its functions by name as f.
ask() {
	run_perf stitch diff --json "${@:2}" 2> stderr.txt | "${PYTHON}" -c "
import json, sys
d = json.load(sys.stdin)
f = {each['function']: each for each in d['functions']}
print($1)"
}
both=(before.data after.data)

same "ranked by absolute change" "$(ask '*list(f)[:2]' "${both[@]}")" "checksum cache"
same "what did not change does not move" "$(ask 'f["render"]["self"]["change"]' "${both[@]}")" 0
same "only real changes are significant" \
	"$(ask '*(n for n in f if f[n]["self"]["significant"])' "${both[@]}")" "checksum cache"
same "copies match, and recursion counts once" \
	"$(ask '*map(f["parse"]["inclusive"].get, ("before", "after"))' "${both[@]}")" "400000 410000"
same "the total" "$(ask 'd["total"]["change"], d["warnings"]' "${both[@]}")" "-80000 []"
same "--top" "$(ask 'len(f)' --top 1 "${both[@]}")" 1

run_perf stitch diff "${both[@]}" > table.txt
same "the first row" "$(sed -n 7p table.txt | xargs | cut -d ' ' -f 1-7)" \
	"-300 us gone 300 us 0 checksum"
check "noise is marked" grep -qE '^~ +\+10.0 us +\+50.0% .* rare ' table.txt

make_file cut.data <<'END'
900 root main render
300 dump-end checksum
END
check "a warning of cut stacks" grep -q "100.0% before, 75.0% after" \
	<(ask 'd["warnings"]' before.data cut.data)
check "which people see too" grep -q "^Warning: The shares of whole stacks" stderr.txt

refused "one recording" "two recordings" stitch diff before.data
refused "a missing one" "none.data" stitch diff before.data none.data
refused "a recording as the output" "Not writing over" stitch diff "${both[@]}" -o after.data

need_recording
run_perf record -q -e cpu-clock:u -F 200 -o slow.data -- perf test -w noploop 1
run_perf record -q -e task-clock:u -F 1000 -o fast.data -- perf test -w noploop 1
same "warnings of events and frequencies" \
	"$(ask '*(w.split(":")[0] for w in d["warnings"][:2]), sep=", "' slow.data fast.data)" \
	"The events differ, The frequencies differ"

run_perf record -q -e cpu-clock:u -F 1000 --no-period -o plain.data -- perf test -w noploop 1
same "a clock without periods" "$(ask 'd["total"]["after"] // d["after"]["samples"]' slow.data plain.data)" \
	1000000
run_perf record -q -e page-faults:u,cpu-clock:u -o two.data -- perf test -w noploop 1
same "the event that both have" "$(ask 'd["after"]["event"]' slow.data two.data)" cpu-clock:u

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch writes skid repairs into the file

# shellcheck source=lib/pmusim.sh
. "$(dirname "$0")/lib/pmusim.sh"

pebs=(--precise pebs --retire --skid 16)

pmusim_program deep -fno-omit-frame-pointer
simulate fp --steps 20000 --period 20 --fp "${pebs[@]}" ./deep
run_perf stitch -i fp.data -o out.data 2> summary.txt
check "The summary tells of it" grep -qE '^Repaired the skid of [0-9]{3,} ' summary.txt

# What a reader that knows nothing of skid sees.
as_stored() {
	run_perf stitch fold --origins --no-skid-repair -i "$1"
}

run_perf stitch fold --origins -i fp.data > repaired.txt
check "The recording needs repair" grep -q 'repaired' repaired.txt
check "It has none by itself" [ "$(as_stored fp.data)" != "$(cat repaired.txt)" ]
check "The output has it, with its marks" cmp repaired.txt <(as_stored out.data)
check "It is not repaired twice" cmp repaired.txt <(run_perf stitch fold --origins -i out.data)

run_perf stitch -q -i out.data -o again.data
check "Stitching again changes nothing" cmp out.data again.data

run_perf stitch -q --no-skid-repair -i fp.data -o plain.data
check "--no-skid-repair" cmp <(as_stored fp.data) <(as_stored plain.data)

pmusim_program calls -fomit-frame-pointer
simulate junk --steps 20000 --period 20 --fp "${pebs[@]}" ./calls
run_perf stitch -q -i junk.data -o out.data
causes() {
	run_perf stitch stat --json -i "$1" |
		python3 -c 'import json, sys; print([c["cause"] for c in json.load(sys.stdin)["causes"]])'
}
check "Frame pointers are still blamed" grep -q no-frame-pointer <(causes out.data)
same "So is nothing else" "$(causes out.data)" "$(causes junk.data)"

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# demo.sh: record bench/demo.c, and show its stacks before and after stitching.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
mkdir -p "$root/build/demo"
cd "$root/build/demo"

# Stack dumps hold the environment, so it is left out.
perf() {
	env -i PATH="$PATH" HOME="$PWD" "$root/build/perf" "$@"
}

show() {
	printf '\n$ perf %s\n' "$*"
	perf "$@"
}

# view NAME TITLE OPTION...: print the three hottest stacks, and draw NAME.svg and NAME.html.
view() {
	printf '\n%s\n' "$2"
	perf stitch fold "${@:3}" | awk '{ print $NF, $0 }' | sort -rn |
		sed -En '1,3 { s/^[0-9]+ (_start;.*;)?(main;)/\2/; s/^[0-9]+ //; s/;/ > /g; s/^/  /p }'
	perf stitch flame -q "${@:3}" -o "$1.svg"
	perf stitch flame -q "${@:3}" -o "$1.html"
}

cc -O2 -g "$root/bench/demo.c" -o demo
# Without -o and -i, perf would write to a pipe that takes our output, and read from one.
show record -q -e cpu-clock:u --call-graph dwarf -o perf.data -- ./demo || {
	echo "perf cannot record here. Debian lets only root do so, unless" \
	     "kernel.perf_event_paranoid is 2 or less." >&2
	exit 1
}
view before "Before: stacks end where the 8 KB dump does" --no-join -i perf.data
show stitch -i perf.data
view after "After perf stitch" -i perf.data.stitched

# One picture, with the second graph below the first.
height() {
	grep -om1 '<svg [^>]*height="[0-9]*' "$1" | grep -o '[0-9]*$'
}
{
	echo "<svg xmlns='http://www.w3.org/2000/svg' width='1200'" \
	     "height='$(($(height before.svg) + $(height after.svg)))'>"
	cat before.svg
	sed "1s/<svg /&y=\"$(height before.svg)\" /" after.svg
	echo '</svg>'
} > both.svg
printf '\nOpen build/demo/before.html and after.html in a browser; both.svg is a picture of both.\n'

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch flame

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

# flame_page.py knows these stacks.
make_stacks <<'END'
40 root main parse lex
10 root main@joined parse lex
20 root main render draw draw lex
5 root main </script><script>document.title='run'</script><!--&amp;\xff
3 root main void\x20ns::sort<std::vector<int>\x20>(int*)
12 dump-end:full parse lex
thread 1 <img/src=x>
10 root start lex
END
run_perf stitch -q -o '<b>.data'
run_perf stitch fold > folded.txt
run_perf stitch flame -q -i '<b>.data' -o page.html
run_perf stitch flame -q -i '<b>.data' -o picture.svg

# The first and last line of each title in a picture, which must be well-formed.
titles() {
	"${PYTHON}" -c '
import sys, xml.etree.ElementTree as tree
for title in tree.parse(sys.argv[1]).iterfind(".//{*}title"):
    lines = title.text.split("\n")
    print(ascii(lines[0]), lines[-1])' "$1"
}

titles picture.svg > titles.txt
check "the picture's numbers" grep -qx "'main' 78.0 us, 78 samples, 78.00%" titles.txt
check "its names stay text" grep -qF "</script><!--&amp;\\ufffd\" 5.00 us" titles.txt
check "it has the cure" grep -q "^Cure: Record with" picture.svg
check "it hatches" grep -q 'class="inferred" x="8.0" y="64" width="118.4"' picture.svg
same "the page's names start no element" "$(grep -o '<script' page.html | wc -l)" 2

refused "the input as the output" "Not writing over" stitch flame -o perf.data
refused "a missing input" "none.data" stitch flame -i none.data -o page.html
check "which leaves the old page" test -s page.html
refused "a missing directory" "Cannot write" stitch flame -o none/page.html

make_stacks <<< "$(printf '%s\n' '40 root main parse lex' '400 root main cache')"
run_perf stitch diff '<b>.data' perf.data -o diff.html &> /dev/null

make_stacks <<< "1 root main $(printf 'down %.0s' $(seq 4094)) leaf"
run_perf stitch flame -q -o deep.html
run_perf stitch flame -q -o deep.svg
same "a picture of 4,096 frames" "$(titles deep.svg | wc -l)" 4096

if try_perf stitch record -q --off-cpu -e cpu-clock:u -o waits.data -- \
	sh -c 'perf test -w noploop 1; sleep 0.2' 2> /dev/null; then
	run_perf stitch flame -q -i waits.data -o waits.html
	run_perf stitch fold -i waits.data --wall > wall.txt
fi

if ! command -v chromium > /dev/null; then
	skip_case "the page in a browser" "chromium is not installed"
	finish
fi
check "the page in a browser" isolated timeout 300 "${PYTHON}" -B "${lib}/flame_page.py"

finish

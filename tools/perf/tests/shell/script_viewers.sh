#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script's flamegraph and gecko on deep stacks

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

need_feature libpython

make_stacks <<END
2 root main $(printf 'down %.0s' $(seq 3000)) leaf
1 root main other"name
END
mv perf.data deep.data

run_perf script report flamegraph -i deep.data -- --format json -o stacks.json > /dev/null
same "flamegraph has every frame" "$(grep -o '"n": "down"' stacks.json | wc -l)" 3000
same "and writes JSON" "$("${PYTHON}" -c '
import json, re
text = open("stacks.json").read()
text = re.sub(r"({.n.: .down.[^[]*\[){3000}(.*?)(\]}){3000}", r"\2", text)
print(*((node["n"], node["v"]) for node in json.loads(text)["c"][0]["c"][0]["c"]))')" \
	"('leaf', 2) ('other\"name', 1)"

run_perf script report gecko -i deep.data --save-only gecko.json > /dev/null
same "gecko has every frame" "$("${PYTHON}" -c '
import json
print(len(json.load(open("gecko.json"))["threads"][0]["stackTable"]["data"]))')" 3003

finish

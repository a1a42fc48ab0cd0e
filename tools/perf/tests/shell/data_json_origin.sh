#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf data convert --to-json: origins, stops and odd names

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
1 dump-end caf\xc3\xa9@joined bad\xff"\x01 leaf
1 - main leaf
END
run_perf data convert -i perf.data --to-json out.json 2> /dev/null || fail "cannot convert"

same "stacks" "$("$PYTHON" -c '
import json
for sample in json.load(open("out.json", encoding="utf-8"))["samples"]:
    print(*(ascii(f["symbol"])[1:-1] + "@" + f["origin"] for f in sample["callchain"]),
          sample["stop"])
')" 'leaf@ip bad\ufffd"\x01@cfi caf\xe9@joined dump-end
leaf@ip main@fp root'

finish

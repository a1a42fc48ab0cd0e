#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script: origins and stops

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
1 dump-end parse@joined walk leaf@precise
1 - main leaf
END

same "-F +origin" \
	"$(run_perf script -i perf.data -F ip,sym,origin | sed -E 's/\b100[0-9a-f]{5}\b//' | xargs)" \
	"leaf [precise] walk [cfi] parse [joined] [stop: dump-end] leaf [ip] main [fp] [stop: root]"
run_perf script -i perf.data | grep 'stop\|joined' && fail "the default output has changed"

has_feature libpython || finish
cat > origins.py <<'END'
def process_event(sample):
    print(*(frame["origin"] for frame in sample["callchain"]), sample["stop"])
END
same "Python" "$(run_perf script -i perf.data -s origins.py)" "precise cfi joined dump-end
ip fp root"

finish

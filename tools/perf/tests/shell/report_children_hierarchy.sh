#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: Children at each level of --hierarchy

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
50 - main walk main walk leaf
30 - main walk
20 - main other
END

same "functions under their dso" \
     "$(report --hierarchy -g none -s comm,dso,sym | sed -E 's/\[JIT\] tid [0-9]+/dso/')" \
     "$(xargs <<'END'
100.00% 100.00% made
	100.00% 100.00% dso
		100.00% 0.00% main
		80.00% 30.00% walk
		50.00% 50.00% leaf
		20.00% 20.00% other
END
)"

same "a command under each function" "$(report --hierarchy -g none -s sym,comm)" \
     "$(xargs <<'END'
100.00% 0.00% main	100.00% 0.00% made
80.00% 30.00% walk	80.00% 30.00% made
50.00% 50.00% leaf	50.00% 50.00% made
20.00% 20.00% other	20.00% 20.00% made
END
)"

finish

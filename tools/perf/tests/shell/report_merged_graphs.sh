#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: merged call graphs keep names and counts

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

make_stacks <<'END'
3 - main walk leaf
2 - main leaf
END

same "a hierarchy" "$(report --hierarchy --no-children -s comm,sym -g folded,callee,count)" \
	"100.00% made 100.00% leaf 3 leaf;walk;main 2 leaf;main"

finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: Children counts a function once for each sample

# shellcheck source=lib/made_stacks.sh
. "$(dirname "$0")"/lib/made_stacks.sh

# Stacks of up to 40 frames from 12 functions recurse in every way.
awk 'BEGIN {
	srand(1)
	for (i = 0; i < 300; i++) {
		printf "%d - main", 1 + int(rand() * 3)
		for (n = int(rand() * rand() * 40); n >= 0; n--)
			printf " fun%d", rand() * 12
		print ""
	}
}' > stacks
make_stacks < stacks

wanted=$(awk '{
	all += $1
	self[$NF] += $1
	for (i = 3; i <= NF; i++) {
		if (seen[$i] != NR)
			children[$i] += $1
		seen[$i] = NR
	}
} END {
	for (name in children)
		printf "%s %.2f%% %.2f%%\n", name,
		       100 * children[name] / all, 100 * self[name] / all
}' stacks | sort)

for keys in sym,time sym comm,dso,sym; do
	got=$(run_perf report -i perf.data --stdio -q -g none -s $keys |
	      sed -En 's/^ *([0-9.]+%) +([0-9.]+%).*\[\.\] (\w+).*/\3 \1 \2/p' | sort)
	same "sorted by $keys" "$got" "$wanted"
done

finish

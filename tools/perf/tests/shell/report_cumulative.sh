#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: Children and merged call graphs of made-up stacks

set -e -o pipefail

lib=$(realpath "$(dirname "$0")/lib")
# shellcheck source=/dev/null
. "${lib}/setup_python.sh"
perf=$(realpath "$(command -v perf)")
scratch=$(mktemp -d /tmp/__perf_test.XXXXXX)
trap 'rm -rf "${scratch}" /tmp/perf-$$.map' EXIT
cd "${scratch}"

make_stacks() {
	"${PYTHON}" "${lib}/made_stacks.py" perf.data $$
}

report() {
	HOME=${scratch} "${perf}" report -i perf.data --stdio -q "$@" | sed 's/\[\.\]//'
}

# reads TEXT: standard input has the words of TEXT.
reads() {
	diff <(xargs <<< "$1") <(xargs)
}

echo "Merged call graphs keep their names and counts"
printf '%s\n' '3 - main walk leaf' '2 - main leaf' | make_stacks
report --hierarchy --no-children -s comm,sym -g folded,callee,count |
	reads "100.00% made 100.00% leaf 3 leaf;walk;main 2 leaf;main"

echo "A sample counts once for each function, however its stack recurses"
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
	report -g none -s "${keys}" |
		sed -En 's/^ *([0-9.]+%) +([0-9.]+%).* (main|fun[0-9]+)\b.*/\3 \1 \2/p' | sort |
		reads "${wanted}"
done

echo "Children at each level of a hierarchy"
printf '%s\n' '50 - main walk main walk leaf' '30 - main walk' '20 - main other' | make_stacks
report --hierarchy -g none -s comm,dso,sym | sed -E 's/\[JIT\] tid [0-9]+/dso/' | reads "
	100.00% 100.00% made
		100.00% 100.00% dso
			100.00% 0.00% main
			80.00% 30.00% walk
			50.00% 50.00% leaf
			20.00% 20.00% other"
report --hierarchy -g none -s sym,comm | reads "
	100.00% 0.00% main	100.00% 0.00% made
	80.00% 30.00% walk	80.00% 30.00% made
	50.00% 50.00% leaf	50.00% 50.00% made
	20.00% 20.00% other	20.00% 20.00% made"

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of perf stitch stat, and of the cures that it gives.

# shellcheck source=perf_file.sh
. "$(dirname "${BASH_SOURCE[0]}")"/perf_file.sh

# query EXPRESSION [OPTION...]: evaluates it on stat's JSON object, which is called s.
query() {
	run_perf stitch stat --json "${@:2}" 2> stat.err | "$PYTHON" -c "
import json, re, sys
s = json.loads(sys.stdin.buffer.read().decode('utf-8'))
value = $1
print(value if isinstance(value, str) else ascii(value))"
}

# plain [OPTION...] COMMAND...: perf record.
plain() {
	run_perf record -q -e cpu-clock:u -F 999 -o perf.data "$@" > /dev/null 2> record.err
}

# stitched [OPTION...] COMMAND...: perf stitch record.
stitched() {
	run_perf stitch record -q -e cpu-clock:u -F 999 -o perf.data "$@" > /dev/null 2> record.err
}

whole_percent() {
	query "100 * s['whole'] // s['samples']" "$@"
}

# matches NAME TEXT REGEX
matches() {
	grep -qE -- "$3" <<< "$2" || printf 'Got:\n%s\nwhich does not match:\n%s\n' "$2" "$3"
	check "$1" grep -qE -- "$3" <<< "$2"
}

# ails NAME REGEX [OPTION...]: the commonest cause in perf.data, as "CAUSE in DSO FUNCTION: CURE",
# matches. What is whole is noted for cured().
ails() {
	local text

	ailment=$1
	read -r before text < <(query "'{whole} {cause} in {dso} {function}: {cure}'.format(
		whole=100 * s['whole'] // s['samples'],
		**{**s['causes'][0]['places'][0], **s['causes'][0]})" "${@:3}")
	matches "$1: the cure is given" "${text}" "$2"
}

# rose NAME BEFORE AFTER: by 40 points or more.
rose() {
	echo "$1: from $2% to $3%"
	check "$1" [ "${3:-0}" -ge $((${2:-100} + 40)) ]
}

# cured [OPTION...]: perf.data has far more whole stacks than when it last ailed.
# shellcheck disable=SC2120
cured() {
	rose "${ailment}: the cure works" "${before}" "$(whole_percent "$@")"
}

# The share of stacks in which all frames of the dsos that match $unnamed_dso have names.
named_percent() {
	query "100 - 100 * sum(u['samples'] for u in s['unnamed']
		if re.search(r'${unnamed_dso}', u['dso'])) // s['samples']" --top 99 "$@"
}

# lacks_names NAME DSO-REGEX CURE-REGEX [OPTION...]: as ails(), for frames without a name.
lacks_names() {
	ailment=$1
	unnamed_dso=$2
	matches "$1: the cure is given" "$(query "' '.join(u['cure'] for u in s['unnamed']
		if re.search(r'$2', u['dso']))" --top 99 "${@:4}")" "$3"
	before=$(named_percent "${@:4}")
}

# named [OPTION...]: as cured().
# shellcheck disable=SC2120
named() {
	rose "${ailment}: the cure works" "${before}" "$(named_percent "$@")"
}

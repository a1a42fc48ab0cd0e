#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report --branch-history under a simulated PMU

# shellcheck source=lib/pmusim.sh
. "$(dirname "$0")/lib/pmusim.sh"

levels=$(printf 'level%02d;' $(seq 39 -1 0))main

# folded NAME ORDER KEY [OPTION...]
folded() {
	run_perf report -i "$1.data" --stdio --no-children -s dso --max-stack 1024 \
		-g "folded,0,$2,$3,count" "${@:4}" 2> /dev/null | grep -E '^[0-9]+ '
}

graph() {
	run_perf report -i "$1.data" --stdio -s dso "${@:2}" 2> /dev/null | grep -v '^#'
}

# share REGEX PERCENT: so many of the folded samples in a leaf match.
share() {
	awk -v re="$1" -v floor="$2" '$2 ~ /^leaf_/ { n += $1; hits += $2 ~ re ? $1 : 0 }
		END { exit !(n >= 50 && 100 * hits >= floor * n) }'
}

keeps_callers() {
	folded "$1" callee function --branch-history | share ";work;(.*;)?${levels}(;|$)" 99
}

shows_earlier_calls() {
	folded "$1" callee function --branch-history | share ";work;leaf_[a-z]*;work;" 90
}

has_no_repeats() {
	! folded "$1" callee function --branch-history |
		grep -E '[ ;](leaf_[a-z]+|work|level..);\1;'
}

# alike FILE FILE: they are the same, and not empty.
alike() {
	local first

	first=$(cat "$1")
	[ -n "${first}" ] && [ "${first}" = "$(cat "$2")" ]
}

mirrors() {
	alike <(folded "$1" callee "$2" --branch-history | sort) \
	      <(folded "$1" caller "$2" --branch-history | python3 -c '
import sys
for line in sys.stdin:
    count, chain = line.rstrip("\n").split(" ", 1)
    print(count, ";".join(reversed(chain.split(";"))))' | sort)
}

has() {
	grep -Eq "$1" <<< "$2"
}

pmusim_program deep -fno-omit-frame-pointer
run=(--steps 12000 --period 50 --lbr 32)
simulate fp "${run[@]}" --fp ./deep
simulate dwarf "${run[@]}" --dwarf 4096 ./deep
simulate bare "${run[@]}" ./deep
run_perf inject --convert-callchain -i dwarf.data -o converted.data

for name in fp dwarf converted; do
	check "${name}: no caller is lost" keeps_callers "${name}"
	check "${name}: calls that have returned" shows_earlier_calls "${name}"
	check "${name}: no function is repeated" has_no_repeats "${name}"
	check "${name}: the orders mirror each other" mirrors "${name}" function
done
check "lines mirror each other too" mirrors dwarf address
check "branches without a callchain" shows_earlier_calls bare

check "branches do not use up --max-stack" share ';work;leaf_.*;level39$' 90 \
	< <(folded dwarf callee function --branch-history --max-stack 3)
check "--branch-history=function" alike \
	<(graph fp --branch-history=function) <(graph fp --branch-history -g function)

text=$(graph dwarf --branch-history --no-children -g graph,0,callee)
check "a branch's target" has 'deep\.c:[0-9]+ to .*\[lbr' "${text}"
check "a branch's source" has 'deep\.c:[0-9]+ from .*\[lbr' "${text}"
check "a loop's count" has 'leaf_loop deep\.c:[0-9]+ from \(iter:[2-7] ' "${text}"
check "in flat mode too" has 'deep\.c:[0-9]+ from \[lbr' \
	"$(graph fp --branch-history --no-children -g flat,0)"
check "a caller" has 'level20 deep\.c:[0-9]+ \(calltrace\)$' "${text}"

# A function that has returned is no caller, so the Children column is as without branches.
children() {
	run_perf report -i dwarf.data --stdio --children -s sym -q "$@" 2> /dev/null |
		grep -E '^ +[0-9.]+% +[0-9.]+% ' | awk '{ print $1, $2, $4 }' | sort
}
check "--children" alike <(children --branch-history=function) <(children --no-branch-stack)

# The ring of 32 calls overflows, but earlier samples have the outer ones.
simulate stack --steps 3000 --period 10 --fp --lbr 32 --call-stack ./deep
origins() {
	run_perf script -i stack.data -F ip,sym,origin "$@" |
		awk -v RS= '/leaf_/ { last = $0 } END { print last }' |
		awk '!/stop:/ { print $NF }' | tr -d '[]' | uniq | xargs
}
check "LBR call stacks" test "$(origins)" = "ip lbr"
check "--stitch-lbr" test "$(origins --stitch-lbr)" = "ip lbr joined"
check "--stitch implies that" test "$(origins --stitch)" = "ip lbr joined"
check "stitched LBR stacks are whole" share "^leaf_[a-z]*;work;${levels}" 99 \
	< <(folded stack callee function --no-branch-stack --stitch-lbr)

finish

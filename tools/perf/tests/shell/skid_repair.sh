#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Skid repair under a simulated PMU

# shellcheck source=lib/pmusim.sh
. "$(dirname "$0")/lib/pmusim.sh"

pebs=(--precise pebs --retire --skid 16)
adaptive=(--precise adaptive --retire --skid 4)
short_run=(--steps 40000 --period 20)

# score NAME EXACT WHOLE WRONG [OPTION...]: percentages, at least and at most.
score() {
	isolated python3 -B "${lib}/pmusim_score.py" --exact "$2" --whole "$3" --wrong "$4" \
		"${perf}" "$1.data" "$1.txt" "${@:5}"
}

# exact_share NAME [OPTION...]: the percentage of stacks that are exact, rounded down.
exact_share() {
	score "$1" 0 0 100 "${@:2}" | sed -n 's/^exact \([0-9]*\).*/\1/p'
}

# origins NAME [OPTION...]: those of skid repair that any frame has.
origins() {
	run_perf script -i "$1.data" -F ip,origin "${@:2}" > origins.txt
	grep -qw cfi origins.txt || fail "$1 has no unwound frames"
	grep -Eow 'precise|repaired' origins.txt | sort -u | xargs
}

pmusim_program calls
simulate adaptive "${short_run[@]}" --dwarf 4096 "${adaptive[@]}" ./calls
simulate pebs "${short_run[@]}" --dwarf 4096 "${pebs[@]}" ./calls
simulate chain "${short_run[@]}" --dwarf 4096 "${pebs[@]}" --fp ./calls
simulate lbr "${short_run[@]}" --dwarf 4096 "${pebs[@]}" --fp --lbr 32 ./calls
simulate ibs "${short_run[@]}" --dwarf 4096 --precise ibs --skid 16 ./calls

styles=(cfi libdw)
has_feature libunwind && styles+=(libunwind)
for style in "${styles[@]}"; do
	check "adaptive PEBS, ${style}" score adaptive 97 98 1 --unwind-style "${style}"
	check "PEBS, ${style}" score pebs 60 90 3 --unwind-style "${style}"
	check "PEBS with the interrupt's IP, ${style}" score chain 75 97 2 --unwind-style "${style}"
	check "PEBS with branches, ${style}" score lbr 97 98 1 --unwind-style "${style}"
	check "IBS, ${style}" score ibs 75 97 2 --unwind-style "${style}"
done

check "marks" test "$(origins pebs)" = "precise repaired"
check "--no-skid-repair marks nothing" test -z "$(origins pebs --no-skid-repair)"
check "--no-skid-repair repairs nothing" test "$(exact_share adaptive --no-skid-repair)" -lt 90

# Repair learns from earlier samples, whether or not they are shown.
timed_stacks() {
	run_perf script -i pebs.data -F time,ip,origin --ns "$@" | awk -v RS= '{ $1 = $1; print }'
}
timed_stacks > all.txt
tail -n 1000 all.txt > late.txt
check "--time changes no stack" \
	cmp late.txt <(timed_stacks --time "$(awk -F : '{ print $1; exit }' late.txt),")

printf '[unwind]\n\tskid-repair = false\n' > .perfconfig
check "unwind.skid-repair" test -z "$(origins pebs)"
check "--skid-repair overrides that" test -n "$(origins pebs --skid-repair)"
rm .perfconfig

run_perf inject --convert-callchain -i chain.data -o converted.data
cp chain.txt converted.txt
check "perf inject repairs" score converted 75 97 2

simulate plain --steps 10000 --period 20 --dwarf 4096 --skid 16 ./calls
check "an event that is not precise is left alone" test -z "$(origins plain)"
simulate exact --steps 10000 --period 20 --dwarf 4096 --precise pebs ./calls
check "so is a sample without skid" score exact 99 99 0.5

# Frame pointers alone stop at main(), so judge by the caller of each leaf.
pmusim_program deep -fno-omit-frame-pointer
simulate fp --steps 20000 --period 20 --fp "${pebs[@]}" ./deep
check "frame pointers: the event's IP is on top" score fp 0 0 100
callers=$(run_perf script -i fp.data -F ip,sym,origin | awk -v RS= -F '\n' '
	$1 ~ /leaf_/ && $1 !~ /precise/ { n++; bad += $2 !~ / (work|level39)( |$)/ }
	END { print (n > 200 && !bad ? "true" : n " samples, " bad " false") }')
check "frame pointers: callers are ${callers}" test "${callers}" = true

simulate junk "${short_run[@]}" --fp "${pebs[@]}" ./calls
check "a chain through code without frame pointers" score junk 0 0 100

# A static program's PLT has no unwind rules. A newer libgcc would spend the whole run
# registering the program's tables, from start-up code that has none either.
unregistered=-Wl,--wrap=__register_frame_info,--wrap=__deregister_frame_info
if cc -O2 -static "${unregistered}" calls.c -o static -lm 2> /dev/null; then
	simulate static "${short_run[@]}" --dwarf 8192 "${adaptive[@]}" ./static
	check "a static program" score static 97 99.5 0.5

	# Real interrupts come so late that other calls have overwritten return addresses.
	simulate long --steps 100000 --period 20 --dwarf 8192 --precise adaptive --retire \
		--skid 300 ./static
	rooted=$(run_perf script -i long.data -F ip,sym |
		awk -v RS= '{ n++; whole += / _start$/ } END { print int(100 * whole / n) }')
	check "a long skid: ${rooted}% of stacks reach _start" test "${rooted}" -ge 98
fi

# One of the handlers runs on another stack, where any dump ends.
pmusim_program signals
simulate signals --steps 30000 --period 20 --dwarf 16384 "${adaptive[@]}" ./signals
check "signals" score signals 85 85 0.5

# Repair tries words on the stack as frame pointers, and many of them point to zeroes.
for name in exact chain static long; do
	[ -e "${name}.data" ] || continue
	same "${name}: a stack that is called whole ends at _start" \
		"$(run_perf script -i "${name}.data" -F ip,sym,origin |
		   awk '/stop: root/ { print last } { last = $2 }' | sort -u)" _start
done

finish

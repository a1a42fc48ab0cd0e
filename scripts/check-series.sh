#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-series.sh [MAKE-ARGUMENT...]: 'git am' each posting on pristine Linux and the postings
# that it needs, build perf after each patch, and run the posting's tests. Then do the same with
# the whole series, but for the tests, and compare the result with the tree that make builds.
#
# $POSTINGS picks postings by their numbers. With $EACH=0, only a last patch is built.
set -euo pipefail

series=$PWD/build/series
work=$PWD/build/check-series
# Patches are applied in one checkout and built in another, where only what differs is touched.
inbox=$work/inbox
tree=$work/linux
make_arguments=("$@" "perfexecdir=$tree/tools/perf" "$work/obj/perf" "$work/obj/perf-archive")
declare -A built=()
broken=0

git_in() {
	git -C "$1" -c user.name=check -c user.email=check@invalid -c commit.gpgSign=false "${@:2}"
}

failed() {
	echo "FAIL $1"
	broken=$((broken + 1))
}

# apply FOLDER...: their patches, on top of the inbox.
apply() {
	local folder

	for folder; do
		git_in "$inbox" am -q "$folder"/*.patch && continue
		git_in "$inbox" am --abort
		failed "${folder##*/} does not apply"
		return 1
	done
}

build() {
	local subject

	subject=$(git_in "$inbox" log -1 --format=%s "$1")
	git_in "$tree" checkout -q --detach "$1"
	if scripts/build.sh "$tree" "$work/obj" "${make_arguments[@]}" >"$work/log" 2>&1; then
		echo "ok   $subject"
	else
		failed "$subject"
		grep -E -m10 'error|undefined|No rule' "$work/log" || tail "$work/log"
		rm -f "$work/obj/perf"
	fi
}

# build_since COMMIT: the later commits of the inbox, but for trees that were built already.
build_since() {
	local commit contents limit=()

	[ "${EACH-}" != 0 ] || limit=(-1)
	while read -r commit contents; do
		[ -n "${built[$contents]-}" ] || build "$commit" </dev/null
		built[$contents]=1
	done < <(git_in "$inbox" log --reverse "${limit[@]}" --format='%H %T' "$1..")
}

check_posting() {
	local needs start tests

	echo "== ${1##*/}"
	mapfile -t needs <"$1/needs"
	git_in "$inbox" checkout -q --detach base
	apply "${needs[@]/#/$series/postings/}" || return 0
	start=$(git_in "$inbox" rev-parse HEAD)
	apply "$1" || return 0
	build_since "$start"
	[ -e "$work/obj/perf" ] || return 0

	mapfile -t tests < <(git_in "$inbox" diff --name-only "$start" HEAD |
			     grep -E '^tools/perf/tests/([^/]*\.c|shell/[^/]*\.sh)$' |
			     grep -Fxf <(find tools -type f))
	[ ${#tests[@]} = 0 ] ||
		scripts/check.py "$work/obj/perf" --files "${tests[@]/#/$tree/}" || failed "its tests"
}

check_whole() {
	echo "== the whole series"
	git_in "$inbox" checkout -q --detach base
	apply "$series" || return 0
	build_since base
	# Some of upstream's links lead out of the part of Linux that we keep.
	diff -r -x .git -x __pycache__ -X <(find "$inbox" -xtype l -printf '%f\n') \
		"$inbox" build/linux || failed "it does not give the tree that make builds"
}

for number in ${POSTINGS-}; do
	compgen -G "$series/postings/$number-*" >/dev/null || failed "there is no posting $number"
done

rm -rf "$work"
git clone -q --shared --branch base -c advice.detachedHead=false build/linux "$inbox"
git_in "$inbox" worktree add -q --detach "$tree"

for posting in "$series"/postings/*; do
	name=${posting##*/}
	if [[ -z ${POSTINGS-} || " $POSTINGS " == *" ${name%%-*} "* ]]; then
		check_posting "$posting"
	fi
done
[ -n "${POSTINGS-}" ] || check_whole

echo "Failures: $broken"
[ $broken = 0 ]

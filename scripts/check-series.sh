#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-series.sh [MAKE-ARGUMENT...]: 'git am' build/series on pristine Linux,
# build perf after each patch, and compare the result with the tree that make builds.
set -euo pipefail

work=$PWD/build/check-series
tree=$work/linux
git=(git -C "$tree" -c user.name=check -c user.email=check@invalid -c commit.gpgSign=false)

rm -rf "$work"
git clone -q --shared --branch base -c advice.detachedHead=false build/linux "$tree"

broken=0
for patch in "$PWD"/build/series/*.patch; do
	"${git[@]}" am -q "$patch"
	if scripts/build.sh "$tree" "$work/obj" "$@" "$work/obj/perf" >"$work/log" 2>&1; then
		echo "ok   ${patch##*/}"
	else
		echo "FAIL ${patch##*/}"
		grep -E -m10 'error|undefined|No rule' "$work/log" || tail "$work/log"
		broken=$((broken + 1))
	fi
done

# Some of upstream's links lead out of the part of Linux that we keep.
diff -r -x .git -x __pycache__ -X <(find "$tree" -xtype l -printf '%f\n') "$tree" build/linux
echo "The series gives the tree that make builds. Patches that do not build: $broken"
[ $broken = 0 ]

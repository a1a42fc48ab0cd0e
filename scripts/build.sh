#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh TREE OUTPUT [MAKE-ARGUMENT...]: run perf's own make on the Linux tree
# TREE, through ccache if present. perf's make takes seconds to find that it has
# nothing to do, so it is spared where possible.
set -euo pipefail

tree=$1
output=$2
shift 2
built=$output/.built
features=$output/.features

if [ "$(cat "$built" 2>/dev/null)" = "$*" ]; then
	[ -n "$(find -L "$tree/tools" -newer "$built" -print -quit)" ] || [ ! -e "$output/perf" ] ||
		exit 0
	# Otherwise every run compiles the probes of all absent libraries again.
	reuse=(FEATURES_DUMP="$features")
else
	reuse=()
fi

echo "  BUILD   ${output#"$PWD"/}/perf"
mkdir -p "$output"
echo "$*" > "$built.new"
if command -v ccache >/dev/null; then
	mkdir -p "$output/.ccache"
	for compiler in gcc g++ clang clang++; do
		! command -v $compiler >/dev/null || ln -sfr scripts/ccache.sh "$output/.ccache/$compiler"
	done
	PATH=$output/.ccache:$PATH
fi
# GIT_DIR keeps the work tree's commit, which changes with every patch, out of the version.
env -u MAKEFLAGS -u MAKELEVEL CCACHE_BASEDIR="$PWD" CCACHE_NOHASHDIR=1 GIT_DIR=/nonexistent \
	make -s -j"${JOBS:-$(nproc)}" -C "$tree/tools/perf" -f Makefile.perf O="$output" \
	"${reuse[@]}" "$@" | sed '/^$/d'

if [ ${#reuse[@]} = 0 ]; then
	# FEATURE-DUMP leaves out the features that are probed on demand.
	find "$output/feature" -name 'test-*.bin' -printf '%f\n' |
		sed 's/^test-\(.*\)\.bin$/feature-\1=1/' | cat "$output/FEATURE-DUMP" - > "$features"
fi
mv "$built.new" "$built"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# install.sh PREFIX DESTDIR [MAKE-ARGUMENT...]: build perf in build/release, and
# install it with its tests, man pages and completion.
set -euo pipefail

prefix=$(realpath -ms "${1/#\~/$HOME}")
destdir=$2
shift 2

if owner=$(dpkg-query -S "$destdir$prefix/bin/perf" 2>/dev/null); then
	echo "$prefix/bin/perf belongs to the package ${owner%%:*}. Choose another PREFIX." >&2
	exit 1
fi
mkdir -p "$destdir$prefix/bin"

# asciidoc runs whichever python3 comes first, and only the system's has its modules.
export PATH=/usr/bin:$PATH
# The date of the man pages, which otherwise comes from the kernel's history.
KBUILD_BUILD_TIMESTAMP=$(git log -1 --format=%cs 2>/dev/null || date -I)
export KBUILD_BUILD_TIMESTAMP

# What was installed before may be gone, even if the source is unchanged.
rm -f build/release/.built
scripts/build.sh "$PWD/build/linux" "$PWD/build/release" "$@" prefix="$prefix" DESTDIR="$destdir" \
	install-bin install-man

# perf puts this directory first on PATH, so its tests and scripts call no other perf.
ln -sfr "$destdir$prefix/bin/perf" "$destdir$prefix/libexec/perf-core/perf"
# Called by this name it runs the subcommand, and any other perf hands 'perf stitch' over to it.
ln -sf perf "$destdir$prefix/bin/perf-stitch"
echo "Installed $destdir$prefix/bin/perf"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# base.sh TREE [LINUX]: make TREE a git repository whose tag "base" holds the
# part of Linux 7.3 that perf is built and linted from. LINUX is a tree, a
# tarball or a URL; without it, Debian's source package is downloaded.
set -euo pipefail

tree=$1
linux=${2-}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/perf-stitch
package='linux-source-7.3'
suite=trixie-backports

# Beyond tools/perf/MANIFEST, which lists the rest.
extra=(Makefile .gitignore .checkpatch.conf tools/Makefile tools/lib LICENSES scripts/checkpatch.pl
       scripts/spelling.txt scripts/const_structs.checkpatch scripts/spdxcheck.py
       'scripts/Makefile.*' scripts/subarch.include 'arch/*/Makefile*')

die() {
	echo "$*" >&2
	echo "Pass LINUX= a Linux 7.3 tree, tarball or URL." >&2
	exit 1
}

download_package() {
	echo "Downloading $package (167 MB) from $suite into $cache"
	"$(dirname "$0")"/debian-fetch.sh "$suite" "$scratch/deb" "$package" ||
		die "Cannot download $package from $suite."
	linux=$scratch/deb/usr/src/$package.tar.xz
}

# Writes to $1 a tar file of the paths that we need from $linux.
select_paths() {
	case $linux in
	'') download_package ;;
	*://*)
		python3 -c 'import sys, urllib.request as u; u.urlretrieve(*sys.argv[1:])' \
			"$linux" "$scratch/download" 2>/dev/null || die "Cannot download $linux."
		linux=$scratch/download ;;
	esac
	if [ ! -d "$linux" ]; then
		mkdir "$scratch/linux"
		tar -xf "$linux" -C "$scratch/linux" --strip-components=1 --anchored \
			--no-wildcards-match-slash --exclude='*/drivers' ||
			die "Cannot unpack $linux."
		linux=$scratch/linux
	fi
	[ "$(grep -scxE 'VERSION = 7|PATCHLEVEL = 3' "$linux/Makefile")" = 2 ] ||
		die "That is not Linux 7.3."
	# shellcheck disable=SC2046,SC2048,SC2086 # the lists hold patterns
	(cd "$linux" && tar -cf "$1" --ignore-failed-read --warning=no-failed-read \
		--hard-dereference ${extra[*]} $(cat tools/perf/MANIFEST))
}

if [ -d "$tree" ]; then
	[ -z "$linux" ] || [ "$linux" = "$(git -C "$tree" config stitch.linux)" ] || {
		echo "$tree was made from another base. Run 'make distclean' first." >&2
		exit 1
	}
	exit 0
fi

mkdir -p "$(dirname "$tree")"
scratch=$(mktemp -d "$tree.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

echo "  BASE    ${linux:-$package}"
archive=$scratch/base.tar
if [ -n "$linux" ]; then
	select_paths "$archive"
else
	archive=$cache/$package-$(echo "${extra[*]}" | cksum | cut -d' ' -f1).tar
	if [ ! -f "$archive" ]; then
		mkdir -p "$cache"
		select_paths "$archive.$$"
		mv "$archive.$$" "$archive"
	fi
fi

git init -q -b stitch "$scratch/tree"
cd "$scratch/tree"
tar -xf "$archive" --no-same-owner
git config stitch.linux "${2-}"
git config gc.auto 0
git add -Af
git -c user.name=base -c user.email= -c commit.gpgSign=false commit -qnm 'Linux 7.3'
git update-ref refs/tags/base HEAD
mv "$scratch/tree" "$tree"

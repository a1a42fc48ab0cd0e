#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# debian-fetch.sh SUITE DIR PACKAGE...: unpack Debian packages in DIR, without installing them.
# A PACKAGE may be a regular expression, as apt takes it. The last name that it matches is taken.
# This uses an apt state of its own, so that the user's sources stay as they are.
set -euo pipefail

suite=$1
dir=$2
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
options=(-oDir::Etc::sourcelist="$state/sources.list" -oDir::Etc::sourceparts=-
	 -oDir::State::Lists="$state/lists" -oDir::State::Status=/dev/null
	 -oDir::Cache="$state/cache" -oAPT::Sandbox::User="$(id -un)")

mirror=$("$(dirname "$0")"/debian-mirror.sh)
mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$dir"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
	> "$state/sources.list"
apt-get -qq "${options[@]}" update

for pattern in "${@:3}"; do
	package=$(apt-cache "${options[@]}" search --names-only "^$pattern\$" |
		  cut -d ' ' -f 1 | sort -V | tail -n 1)
	[ -n "$package" ] || {
		echo "$suite has no $pattern." >&2
		exit 1
	}
	(cd "$state" && apt-get -qq "${options[@]}" download "$package")
	dpkg-deb -x "$state/$package"_*.deb "$dir"
done

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# debian-mirror.sh: print the address of the Debian mirror that apt uses.

# shellcheck disable=SC2016 # apt expands the field
apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' |
	grep -m1 '/debian/*$' || {
	echo "No Debian mirror among apt's sources." >&2
	exit 1
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# setup.sh GROUP...: install the Debian packages that scripts/packages lists.
# setup.sh --if-allowed GROUP...: the same, but fail rather than ask for a password.
# setup.sh --verify: fail, naming the package, if the build would lack something.
set -euo pipefail

verify() {
	local missing=() pair

	for pair in gcc:gcc flex:flex bison:bison pkg-config:pkg-config git:git python3:python3; do
		command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
	done
	for pair in libelf:libelf-dev libdw:libdw-dev libunwind-generic:libunwind-dev \
		    libtraceevent:libtraceevent-dev slang:libslang2-dev libzstd:libzstd-dev; do
		pkg-config --exists "${pair%:*}" 2>/dev/null || missing+=("${pair#*:}")
	done
	if [ ${#missing[@]} -gt 0 ]; then
		echo "The build needs these packages: ${missing[*]}" >&2
		echo "On Debian, 'make demo' installs them." >&2
		exit 1
	fi
}

install_groups() {
	local missing=() root=() group packages package

	if ! command -v dpkg-query >/dev/null; then
		echo "Not a Debian system: install the equivalents of scripts/packages yourself." >&2
		return
	fi
	while read -r group packages; do
		[[ " $* " == *" ${group%:} "* ]] || continue
		for package in $packages; do
			if [[ $package == gcc-N-* ]]; then
				command -v gcc >/dev/null || continue
				package=${package/N/$(gcc -dumpversion)}
			fi
			[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
				missing+=("$package")
		done
	done < "$(dirname "$0")/packages"
	[ ${#missing[@]} -gt 0 ] || return 0

	[ "$(id -u)" = 0 ] || root=(sudo)
	if [ "${may_prompt-}" = no ] && [ ${#root[@]} -gt 0 ] && ! sudo -n true 2>/dev/null; then
		echo "Not installed: ${missing[*]}" >&2
		return 1
	fi
	echo "Installing${root[*]:+ through sudo}: ${missing[*]}"
	# One unreachable third-party source should not keep Debian's packages out.
	"${root[@]}" apt-get -qq update || true
	"${root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

if [ "${1-}" = --verify ]; then
	verify
elif [ "${1-}" = --if-allowed ]; then
	may_prompt=no
	install_groups "${@:2}"
else
	install_groups "$@"
fi

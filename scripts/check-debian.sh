#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-debian.sh SUITE: follow the README and docs/installing.md in a fresh Debian, as a user who
# may sudo. The package is then tried in a second one, which has no checkout and no compiler.
# It takes root, for debootstrap and chroot. $STEPS picks some of the steps at the end.
set -euo pipefail
cd "$(dirname "$0")/.."

suite=$1
work=$PWD/build/debian/$suite

# inside ROOT USER COMMANDS. The mounts end with the commands, and a login has a new environment.
inside() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -ec '
		mount --bind "$1" "$1"
		for dir in dev proc sys; do mount --rbind "/$dir" "$1/$dir"; done
		exec chroot "$1" runuser --login "$2" --command "set -ex; $3"
	' sh "$work/$1" "$2" "$3" </dev/null
}

bootstrap() {
	local mirror

	mirror=$(scripts/debian-mirror.sh)
	rm -rf "$work"
	mkdir -p "$work"
	debootstrap --variant=minbase --include=make,sudo "$suite" "$work/bare" "$mirror"
	# Reach the mirror as this machine does.
	apt-config dump | sed -En '/^Acquire::(Check-|https?::Proxy)/p' \
		>"$work/bare/etc/apt/apt.conf.d/50host"
	cp /etc/hosts "$work/bare/etc/"
	inside bare root 'useradd --create-home --shell /bin/bash user'
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$work/bare/etc/sudoers.d/user"
	cp -a "$work/bare" "$work/builder"
}

checkout() {
	git ls-files -z --cached --others --exclude-standard | tar -c --null -T - \
		>"$work/builder/tmp/checkout.tar"
	inside builder user 'mkdir -p checkout; tar -xf /tmp/checkout.tar -C checkout'
}

demo() {
	inside builder user 'cd checkout; make demo'
}

check() {
	inside builder user 'cd checkout; make check'
}

quilt() {
	inside builder user 'sudo apt-get -qq install -y --no-install-recommends quilt
		make -C checkout series
		rm -rf linux; git clone -q --branch base checkout/build/linux linux; cd linux
		QUILT_PATCHES=~/checkout/build/series quilt push -aq --fuzz=0'
}

deb() {
	inside builder user 'cd checkout; make deb'
}

package() {
	local user

	cp "$work"/builder/home/user/checkout/build/perf-stitch_*.deb "$work/bare/tmp/"
	inside bare root 'export DEBIAN_FRONTEND=noninteractive; apt-get -qq update
		apt-get -qq install -y /tmp/perf-stitch_*.deb linux-perf
		stitch-perf check feature bpf_skeletons,debuginfod,dwarf,libunwind,libslang'
	for user in user root; do
		inside bare $user 'perf stitch record -e cpu-clock -- python3 -c "sum(range(50000000))"
			perf stitch stat
			perf stitch fold | grep "^_start;.*;Py_RunMain;" >/dev/null
			perf stitch flame
			test -s flame.html'
	done
}

for step in ${STEPS:-bootstrap checkout demo check quilt deb package}; do
	echo "== $suite: $step"
	$step
done
echo "$suite passed"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-vm.sh [6.1|7.3...]: boot Debian's kernels with 8 CPUs, and run the recording tests.
# The guest sees this machine's files read-only, and has no network. $TESTS picks by file name.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/perf-stitch
# What it takes to mount the host's files.
modules=(virtio_pci 9pnet_virtio 9p)
# In seconds, for each kernel. qemu emulates the CPUs, which is slow but works anywhere.
limit=${VM_SECONDS:-3600}

# fetch VERSION DIR
fetch() {
	case $1 in
	6.1) scripts/debian-fetch.sh bookworm "$2" 'linux-image-6\.1\.0-[0-9]+-amd64' ;;
	7.3) scripts/debian-fetch.sh trixie-backports "$2" \
		linux-{binary,modules}'-7\.3\.[0-9]+\+deb[0-9]+-amd64' ;;
	*) echo "There is no kernel $1: take 6.1 or 7.3." >&2; return 1 ;;
	esac
}

# add_module TREE NAME DIR: copy it to DIR, and list it there after those that it needs.
add_module() {
	local file needed

	file=$(find "$1" -name "$2.ko" -o -name "$2.ko.xz")
	# Otherwise it is built in, or has been added.
	[ -n "$file" ] && [ ! -e "$3/$2.ko" ] || return 0

	xz -dcf "$file" > "$3/$2.ko"
	for needed in $(tr '\0' '\n' < "$3/$2.ko" | sed -n 's/^depends=//p' | tr , ' '); do
		add_module "$1" "$needed" "$3"
	done
	echo "$2.ko" >> "$3/order"
}

# prepare VERSION: leave vmlinuz and modules/ in the cache.
prepare() {
	local module

	[ ! -d "$cache/vm-$1" ] || return 0
	echo "Downloading Debian's Linux $1 into $cache"
	fetch "$1" "$scratch/deb"
	mkdir -p "$scratch/kernel/modules" "$cache"
	find "$scratch/deb" -type f -name 'vmlinuz*' -exec cp {} "$scratch/kernel/vmlinuz" \;
	for module in "${modules[@]}"; do
		add_module "$scratch/deb" "$module" "$scratch/kernel/modules"
	done
	rm -rf "$scratch/deb"
	mv "$scratch/kernel" "$cache/vm-$1"
}

# boot VERSION
boot() {
	local root=$scratch/root-$1

	mkdir "$root"
	cp -r "$cache/vm-$1/modules" /bin/busybox scripts/vm/init "$root"
	printf '%s\n' "$PWD" > "$root/checkout"
	printf '%s\n' "${TESTS-}" > "$root/tests"
	(cd "$root" && find . | busybox cpio -o -H newc 2> /dev/null) > "$scratch/initrd"

	# With a thread for each CPU, one may run into the int3 with which Linux patches its code.
	timeout --foreground "$limit" qemu-system-x86_64 -accel tcg,thread=single -cpu max \
		-smp 8 -m 2G \
		-nodefaults -nic none -display none -serial stdio -no-reboot \
		-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
		-kernel "$cache/vm-$1/vmlinuz" -initrd "$scratch/initrd" \
		-append 'console=ttyS0 quiet panic=-1 mitigations=off no_timer_check' < /dev/null |
		tee "$scratch/console"
	grep -q '^All passed' "$scratch/console"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- 6.1 7.3

status=0
for version; do
	prepare "$version"
	boot "$version" || status=1
done
exit "$status"

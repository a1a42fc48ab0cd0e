#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# fuzz.sh SECONDS [FUZZER...]: link each of fuzz/*.c with the objects of
# build/sanitized/perf, and run it. Corpora and findings stay in build/fuzz.
set -euo pipefail

seconds=$1
shift
objects=$PWD/build/sanitized
out=$PWD/build/fuzz
# shellcheck disable=SC2046 # one name a word
[ $# -gt 0 ] || set -- $(basename -s .c fuzz/*.c)

mapfile -t flags < <(head -1 "$objects/util/.machine.o.cmd" |
		     grep -oE -- ' -(std=|f|[IDU])[^" ]+' | sed 's/^ //; s/fuzzer-no-link/fuzzer/')
mapfile -t libraries < <(readelf -d "$objects/perf" | sed -n 's/.*NEEDED.*\[\(.*\)\]/-l:\1/p')

mkdir -p "$out/tables.corpus" "$out/go.corpus" "$out/code.corpus"
objcopy --localize-symbol=main "$objects/perf-in.o" "$out/perf-in.o"
for target in x86_64 i386 aarch64; do
	for variant in -Wl,--eh-frame-hdr -Wl,--no-eh-frame-hdr -DDEBUG_FRAME; do
		clang --target=$target-linux-gnu -fuse-ld=lld -nostdlib -static -Wl,-N,--build-id=none \
			$variant fuzz/seeds/tables.S -o "$out/tables.corpus/$target$variant"
	done
	clang --target=$target-linux-gnu -fuse-ld=lld -nostdlib -static -Wl,-N,--build-id=none \
		fuzz/seeds/go.S -o "$out/go.corpus/$target"
	clang --target=$target-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC -O2 -Wl,-N,-e,start \
		-fstack-clash-protection -w fuzz/seeds/code.c -o "$out/code.corpus/$target"
done

export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:suppressions=fuzz/ubsan.supp
status=0
for name; do
	clang -g -Wall "${flags[@]}" "fuzz/$name.c" "$out/perf-in.o" -o "$out/$name" \
		-Wl,--start-group "$objects"/*.a "$objects"/lib*/*.a -Wl,--end-group "${libraries[@]}"
	mkdir -p "$out/$name.corpus"
	sed -n "s/^$name //p" fuzz/findings | while read -r input; do
		base64 -d <<<"$input" >"$(mktemp "$out/$name.corpus/finding.XXXXXX")"
	done
	if "$out/$name" -max_total_time="$seconds" \
		-timeout=10 -len_control=0 -artifact_prefix="$out/$name-" "$out/$name.corpus" \
		>"$out/$name.log" 2>&1; then
		echo "ok   $name: $(grep DONE "$out/$name.log")"
	else
		echo "FAIL $name"
		grep -v '^#[0-9]\|^INFO\|NEW_FUNC' "$out/$name.log" | tail -60
		status=1
	fi
done
exit $status

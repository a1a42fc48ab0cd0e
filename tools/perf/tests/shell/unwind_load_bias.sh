#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind whatever the layout of the segments

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh

try "bfd" 'cc -O2 -fuse-ld=bfd chain.c -o t'
try "bfd, large pages" 'cc -O2 -fuse-ld=bfd -Wl,-z,max-page-size=0x200000 chain.c -o t'
try "bfd, text elsewhere" 'cc -O2 -fuse-ld=bfd -no-pie -Wl,-Ttext=0x900000 chain.c -o t'
try "gold" 'cc -O2 -fuse-ld=gold chain.c -o t'
try "lld" 'cc -O2 -fuse-ld=lld -fPIE -pie chain.c -o t'
try "lld, fixed address" 'cc -O2 -fuse-ld=lld -no-pie chain.c -o t'
try "lld, static PIE" 'cc -O2 -fuse-ld=lld -fPIE -static-pie chain.c -o t'
try "lld, shared library" '
	cc -O2 -fuse-ld=lld -fPIC -shared chain.c -o libt.so
	cc -L. -lt -Wl,-rpath,"$PWD" -o t'

cat > t.rs <<'END'
use std::hint::black_box;
#[inline(never)] fn leaf() { for i in 0..60000000u64 { black_box(i); } }
#[inline(never)] fn mid() { leaf(); black_box(0); }
fn main() { mid(); black_box(0); }
END
try "Rust" 'rustc -O t.rs -o t' '^t::leaf' "t::leaf;t::mid;t::main;.*;main;${START}"

finish

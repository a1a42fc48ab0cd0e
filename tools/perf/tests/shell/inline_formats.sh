#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Inline frames from various compilers and DWARF formats

# shellcheck source=lib/inline_frames.sh
. "$(dirname "$0")"/lib/inline_frames.sh

for cc in gcc clang; do
	for version in 4 5; do
		try_inlines "${cc}, DWARF ${version}" "${cc} -O2 -gdwarf-${version} t.c -o t"
		try_inlines "${cc}, split DWARF ${version}" "
			${cc} -O2 -gdwarf-${version} -gsplit-dwarf -c t.c
			${cc} t.o -o t"
	done
done

try_inlines "clang and lld" 'clang -O2 -g -fuse-ld=lld t.c -o t' "${T_LEAF}"
try_inlines "gcc, LTO" 'gcc -O2 -g -flto t.c -o t'
try_inlines "clang, LTO" 'clang -O2 -g -flto -fuse-ld=lld t.c -o t' "${T_LEAF}"
try_inlines "Compressed sections" 'cc -O2 -g -gz t.c -o t'

# The linker leaves the DWARF of unused() at address 0, where it covers all of t.c.
{
	echo 'extern volatile unsigned long sink; void unused(void) {'
	echo '__asm__(".skip 65536"); }'
} > unused.c
try_inlines "A discarded function" '
	cc -O2 -g -fPIE -pie -ffunction-sections -Wl,--gc-sections unused.c t.c -o t'

cat > t.cpp <<'END'
volatile unsigned long sink;
namespace app { struct box {
	__attribute__((always_inline)) void fill() { for (int i = 40000000; i--;) sink = sink * 3; }
}; }
int main() {
	struct local { __attribute__((noinline)) static void run() { app::box().fill(); } };
	local::run();
	return 0;
}
END
# Whether the parameters are shown depends on the demangler.
for cxx in g++ clang++; do
	build "${cxx}" "${cxx} -O2 -g t.cpp -o t" || continue
	record_inlines ./t
	expect_inlines "${cxx}, a method of a local class" \
		'_ZN3app3box4fillEv t.cpp:3 (inlined);_ZZ4mainEN5local3runEv t.cpp:6;main t.cpp:7' \
		--no-demangle
done

cat > t.go <<'END'
package main
var sink int
func fill() { for i := 0; i < 80000000; i++ { sink = sink*31 + i } }
//go:noinline
func leaf() { fill() }
func main() { leaf() }
END
try_inlines "Go" "GOCACHE=${scratch}/cache go build -o t t.go" \
	'main.fill t.go:3 (inlined);main.leaf t.go:5;main.main t.go:6;'

cat > t.rs <<'END'
#[inline(always)] fn fill() { for i in 0..100_000_000u64 { std::hint::black_box(i); } }
#[inline(never)] fn leaf() { fill(); }
fn main() { leaf(); std::hint::black_box(0); }
END
if build "Rust" 'rustc -O -g t.rs -o t'; then
	record_inlines ./t
	# The frames within fill() are the standard library's, and vary.
	[ "$(inline_stacks | grep -cF 't::fill t.rs:1 (inlined);t::leaf t.rs:2;')" -ge 10 ]
	verdict "Rust" $?
fi

finish

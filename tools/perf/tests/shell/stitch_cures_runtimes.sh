#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stitch stat: each runtime gets its own cures, and they work

# shellcheck source=lib/toy_jit.sh
. "$(dirname "$0")"/lib/toy_jit.sh
# shellcheck source=lib/stitch_stat.sh
. "${lib}"/stitch_stat.sh

need_x86_64

GENERATED='^/tmp/perf-'

# Records a runtime, and has its perf map removed in the end.
run() {
	stitched "$@"
	run_perf script -G -F pid | sort -u | sed -E 's|^ *([0-9]+).*|/tmp/perf-\1.map|' >> maps
}

# has NAME PROGRAM: else the case is skipped.
has() {
	command -v "$2" > /dev/null && return
	skip_case "$1" "$2 is not installed"
	return 1
}

run ./jit map
ails "Any runtime" "^generated-code .*: Have whatever generates .* write a jitdump"
run ./jit dump
cured

plain --call-graph dwarf ./jit map
remove_maps
lacks_names "Any runtime's names" "${GENERATED}" "in /tmp/perf-PID\.map or in a jitdump"
plain --call-graph dwarf ./jit map
named

cat > Spin.java <<'END'
public class Spin {
	static volatile long sink;

	/* So many values are live that the frame pointer's register is used for one. */
	static void leaf() {
		long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
		long h = sink, j = sink, k = sink, l = sink, m = sink, n = sink, o = sink;

		for (int i = 0; i < 5000; i++) {
			a += i; b ^= a; c += b; d ^= c; e += d; f ^= e; g += f;
			h ^= g; j += h; k ^= j; l += k; m ^= l; n += m; o ^= n;
		}
		sink = o;
	}

	public static void main(String[] args) { for (int i = 0; i < 40000; i++) leaf(); }
}
END
if has Java javac && javac Spin.java; then
	run java Spin
	ails "Java" "^generated-code .*: Run java with -XX:\+PreserveFramePointer\.$"
	run java -XX:+PreserveFramePointer Spin
	cured
	same "Java: the cure is not given again" \
		"$(query "[c for c in s['causes'] if 'PreserveFramePointer' in c['cure']]")" "[]"

	lacks_names "Java's names" "${GENERATED}" "-XX:\+DumpPerfMapAtExit.*jcmd"
	if java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-DumpPerfMapAtExit \
		-version 2> /dev/null; then
		run java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Spin
		named
	fi
fi

if has Node.js node; then
	echo 'let s = 0; for (let i = 0; i < 4e8; i++) s = (s * 31 + i) | 0' |
		sed 's/.*/(function spin() { & })()/' > spin.js
	run node spin.js
	lacks_names "Node.js's names" "${GENERATED}" "^Run node with --perf-basic-prof\.$"
	run node --perf-basic-prof spin.js
	named

	# V8 maps its builtins again near its code. Once they are on huge pages, it must copy them.
	echo 'const m = new Map([[0.5, 1]]); let s = 0;
	      function spin() { for (let i = 0; i < 1e4; i++) s += m.get(0.5) }
	      for (let i = 0; i < 5000; i++) spin()' > builtin.js
	run node --use-largepages=silent --perf-basic-prof builtin.js
	if [ "$(named_percent)" -lt 50 ]; then
		lacks_names "V8's builtins" "${GENERATED}" "--no-short-builtin-calls"
		run node --use-largepages=silent --perf-basic-prof --no-short-builtin-calls builtin.js
		named
	else
		skip_case "V8's builtins" "this node does not copy them"
	fi

	plain -N node --perf-basic-prof spin.js
	map=/tmp/perf-$(run_perf script -F pid | head -n 1 | xargs).map
	echo "${map}" >> maps
	mv "${map}" away.map
	lacks_names "A map that is gone" "${GENERATED}" "was told to write its names"
	mv away.map "${map}"
	named
fi

if has LuaJIT luajit; then
	echo 'local s = 0 for i = 1, 5e7 do s = s * 0.5 + i end' > spin.lua
	run luajit spin.lua
	ails "LuaJIT" "^generated-code .*: LuaJIT .*-joff\.$"
	run luajit -joff spin.lua
	cured

	run luajit spin.lua
	lacks_names "LuaJIT's names" "${GENERATED}" "^LuaJIT .*-joff\.$"
	run luajit -joff spin.lua
	named
fi

php=(php -n -d zend_extension=opcache -d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M
     -d opcache.file_update_protection=0)
if has PHP php && "${php[@]}" -r 'exit(opcache_get_status()["jit"]["on"] ? 0 : 1);' > /dev/null; then
	# shellcheck disable=SC2016 # these are PHP's variables
	echo '<?php function spin($n) {
		$s = 0; for ($i = 0; $i < $n; $i++) $s = ($s * 31 + $i) % 1009; return $s; }
	      for ($k = 0; $k < 300; $k++) spin(200000);' > spin.php
	run "${php[@]}" spin.php
	ails "PHP" "^generated-code .*: PHP .*-d opcache\.jit=off -d pcre\.jit=0\.$"
	run "${php[@]}" -d opcache.jit=off -d pcre.jit=0 spin.php
	cured

	run "${php[@]}" spin.php
	lacks_names "PHP's names" "${GENERATED}" "^Run php with -d opcache\.jit_debug=16\.$"
	run "${php[@]}" -d opcache.jit_debug=16 spin.php
	named
fi

# Go's runtime reads the clock on the thread's own stack.
cat > clock.go <<'END'
package main

import "time"

func main() {
	for i := 0; i < 4000000; i++ {
		time.Now()
	}
}
END
if has Go go && isolated GOCACHE="${scratch}/gocache" go build -o clock clock.go; then
	plain --call-graph dwarf ./clock
	ails "Go" "^other-stack .*: Record with 'perf stitch record', which also follows"
	stitched ./clock
	cured
	same "Go: no advice for C or assembly" \
		"$(query "[c for c in s['causes'] if not c['cure'].startswith('None')]")" "[]"
fi

finish

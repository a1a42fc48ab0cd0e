#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whole stacks of Go programs, by Go's own table (exclusive)

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/go.sh
. "${lib}"/go.sh

need_x86_64

printf 'module t\ngo 1.18\n' > go.mod
cat > t.go <<'END'
package main

import (
	"os"
	"runtime"
	"time"
)

var sink int
var nowhere *int
var garbage []**int

//go:noinline
func leaf(n int) {
	for i := 0; i < n; i++ {
		sink = sink*3 + i
	}
}

// Most of the time of these two goes into their prologues and epilogues.
//
//go:noinline
func small(n int) { leaf(n); sink++ }

//go:noinline
func large(n int) {
	var pad [20]int
	pad[sink&15] = n
	small(pad[3])
}

//go:noinline
func callers() { var pcs [16]uintptr; sink += runtime.Callers(1, pcs[:]) }

//go:noinline
func recovers() { recover(); leaf(1000000) }

//go:noinline
func faults() { defer recovers(); *nowhere = 1 }

//go:noinline
func recurse(depth int) {
	if depth > 0 {
		recurse(depth - 1)
	}
	sink++
}

func grows(done chan bool) { recurse(20000); done <- true }

var modes = map[string]func(){}

//go:noinline
func work(mode string) {
	for i := 0; i < 100; i++ {
		switch mode {
		case "calls":
			for j := 0; j < 100000; j++ {
				large(0)
			}
		case "clock":
			for j := 0; j < 20000; j++ {
				time.Now()
			}
		case "callers":
			for j := 0; j < 3000; j++ {
				callers()
			}
		case "collects":
			for j := 0; j < 5000; j++ {
				garbage = append(garbage, new(*int))
			}
			runtime.GC()
		case "faults":
			faults()
		case "grows":
			done := make(chan bool)
			go grows(done)
			<-done
		default:
			modes[mode]()
		}
	}
}

func main() { work(os.Args[1]) }
END

cat > c.go <<'END'
//go:build cgo

package main

// #cgo CFLAGS: -O2 -g -fno-omit-frame-pointer
// void c_calls(int back);
import "C"

//export callback
func callback() { leaf(1000000); sink++ }

func inC()     { C.c_calls(0); sink++ }
func throughC() { C.c_calls(1); sink++ }

func init() { modes["c"], modes["callback"] = inC, throughC }
END

cat > calls.c <<'END'
//go:build cgo

#include "burn.h"
void callback(void);
NOINLINE void c_leaf(void) { SPIN(1000000); }
void c_calls(int back) { back ? callback() : c_leaf(); sink++; }
END
# Go would compile every C file here.
rm chain.c

# This one moves SP to where the table's delta finds the return address of a call that
# has long returned. Go takes no assembly in a package with cgo.
mkdir moves
cat > moves/moves.go <<'END'
package main

func moves()

//go:noinline
func returned() { moves() }

func main() { returned() }
END
cat > moves/moves_amd64.s <<'END'
TEXT ·moves(SB), 0, $256-0
	MOVQ	SP, DX
	LEAQ	-264(SP), AX
	MOVQ	BP, BX
	MOVQ	(BP), CX
	MOVQ	8(CX), CX
	MOVQ	CX, 0(SP)
	MOVQ	CX, 8(SP)
	MOVQ	SP, BP
	MOVQ	AX, SP
	MOVQ	$100000000, CX
spin:
	DECQ	CX
	JNZ	spin
	MOVQ	DX, SP
	MOVQ	BX, BP
	RET
END

record() {
	run_perf stitch record -q -e cpu-clock:u -F 2000 -o perf.data -- ./t "$@"
}

# The share of the samples that match $1, in percent, that are called whole.
whole() {
	run_perf stitch fold --no-inline | awk -v select="$1" '
		$0 ~ select	{ all += $NF; if (!/^\[truncated\]/) whole += $NF }
		END		{ print all ? int(100 * whole / all) : "no samples" }'
}

abi='(\.abi0)?'
main="main.work;main.main;runtime.main;runtime.goexit${abi};"
calls="((main.leaf;)?main.small;|runtime.duffzero;)?main.large;${main}"

# calls NAME 'BUILD COMMAND': from an ordinary recording, and so by the table alone.
calls() {
	build "$1" "$2 -o t" || return 0
	if ! ./t calls 2> /dev/null; then
		skip_case "$1" "cannot run it"
		return
	fi
	sample ./t calls
	holds "$1" '^main.(leaf|small|large);' "${calls}"
}

export CGO_ENABLED=0
calls "No DWARF" "go build -ldflags '-w -s=0'"
calls "PIE" "go build -buildmode=pie -ldflags '-s -w'"
calls "386" "GOARCH=386 go build -ldflags '-s -w'"
calls "Stripped" "go build -ldflags '-s -w'"
[ -e t ] || finish

sample ./t faults
holds "A fault" '^main.leaf;' \
	"main.leaf;main.recovers;(runtime[^;]*;){1,4}runtime.sigpanic;main.faults;${main}"
check "A fault has its own line" \
	grep -q "main.faults t.go:$(grep -n '^func faults' t.go | cut -d : -f 1)\$" \
	<(run_perf script -F ip,sym,srcline | grep -A 1 main.faults | paste -s | tr -s '\t ' '  ' |
	  grep -oE 'main.faults [^ ]*')

record calls
same "goexit is a root" "$(whole 'main.(leaf|small|large) ')" 100

record clock
holds "The vdso" "time.now;" "([^;]*;){0,3}time.now;(time.[a-z]*Now;)*${main}"

record callers
holds "The thread's stack" ';runtime.systemstack' \
	".*;runtime.callers.func1;runtime.systemstack${abi};runtime.callers;main.callers;${main}"
check "Not cut there under a duff stub" \
	[ "$(chains perf.data | grep -cE "^runtime.duffzero;.*;runtime.systemstack${abi};$")" -le 3 ]

record collects
holds "A caller that the chain skips" 'runtime.gcBgMarkWorker.func2;' \
	".*;runtime.systemstack${abi};runtime.gcBgMarkWorker;([^;]*gowrap1;)?runtime.goexit${abi};"

record grows
same "A stack that is being moved has no callers" "$(whole ';runtime.copystack')" 0
holds "They end at morestack" 'runtime.copystack;' \
	".*runtime.copystack;runtime.(newstack;.*morestack${abi}|shrinkstack;.*);"

# A table of another format leaves .debug_frame, and the symbols.
if build "Unknown table" "go build -o t
	offset=\$(readelf -SW t | sed -nE 's/.*\.gopclntab +PROGBITS +[0-9a-f]+ ([0-9a-f]+).*/\1/p')
	cp t other
	printf x | dd of=other bs=1 seek=\$((0x\${offset})) conv=notrunc"; then
	sample -N ./t callers
	mv other t
	holds "Unknown table" ';runtime.systemstack' ".*;runtime.systemstack${abi};"
fi

if build "Moved SP" "go build -ldflags '-s -w' -o t ./moves"; then
	record
	holds "Moved SP" '^main.moves' "main.moves${abi};"
fi

cgo="_cgo_[0-9a-f]+_Cfunc_c_calls;"
to_c="c_calls;(${cgo})?runtime.asmcgocall${abi};runtime.cgocall;main._Cfunc_c_calls${abi};"
if build "cgo" "CGO_ENABLED=1 go build -ldflags '-w -s=0' -o t"; then
	record c
	holds "cgo" '^c_leaf;' "c_leaf;${to_c}main.inC;${main}"
	record callback
	holds "A callback" '^main.leaf;' \
		"main.leaf;.*;runtime.cgocallback${abi};crosscall2;callback;${to_c}main.throughC;${main}"
fi

finish

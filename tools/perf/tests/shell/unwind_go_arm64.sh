#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind a stripped Go program for arm64 on any host

# shellcheck source=lib/unwind.sh
. "$(dirname "$0")"/lib/unwind.sh
# shellcheck source=lib/go.sh
. "${lib}"/go.sh

need qemu-aarch64
rm chain.c

# Run under qemu-user, this samples its own registers and stack from a signal
# handler, and writes them as a perf.data.
printf 'module t\ngo 1.18\n' > go.mod
cat > t.go <<'END'
package main

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

const nrRegs, dumpWords = 33, 256

var sink int
var nowhere *int
var taken int
var samples [1000][nrRegs + dumpWords]uint64

func handlerAddress() uintptr

//go:noinline
func leaf(n int) int { return n*sink + 1 }

//go:noinline
func framed(n int) int { var pad [3]int; pad[n&1] = n; return pad[sink&1] }

//go:noinline
func small(n int) int { return leaf(n) + framed(n) }

//go:noinline
func large(n int) int {
	return small(n) + wide(n, n, n, [40]*int{})
}

//go:noinline
func wide(a, b, c int, _ [40]*int) int { return a }

//go:noinline
func work(until int) {
	for taken < until {
		sink = large(sink)
	}
}

//go:noinline
func recovers() { recover(); work(len(samples)) }

// It has no frame, so only the runtime saves its return address.
//
//go:noinline
func faults() { *nowhere = 1 }

//go:noinline
func defers() { defer recovers(); faults(); sink++ }

func init() { runtime.LockOSThread() }

func startTimer(microseconds uint64) {
	const onStack, withInfo, restart = 0x08000000, 4, 0x10000000
	action := [4]uintptr{handlerAddress(), onStack | withInfo | restart, 0, ^uintptr(0)}
	timer := [4]uint64{0, microseconds, 0, microseconds}

	syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGALRM),
		uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
	syscall.RawSyscall(syscall.SYS_SETITIMER, 0, uintptr(unsafe.Pointer(&timer)), 0)
}

func put(words ...uint64) {
	os.Stdout.Write(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words)))
}

func putHeader(kind, words uint64) { put(kind | 2<<32 | (8+8*words)<<48) }

func main() {
	var path [256]byte

	startTimer(1000)
	work(700)
	defers()
	startTimer(0)

	os.Stdout.WriteString("PERFILE2")
	put(16)
	putHeader(80, 3)
	put(6, 12|0x63726161<<32, 0x343668) // "aarch64"
	putHeader(64, 15)
	put(1|112<<32, 0, 1, 0x3023, 0, 0, 0, 0, 0, 0, 1<<nrRegs-1, 8*dumpWords, 0, 0, 0)
	putHeader(1, 4+uint64(len(path))/8)
	put(1|1<<32, 0x10000, 1<<24, 0)
	copy(path[:], os.Args[0])
	os.Stdout.Write(path[:])
	for i := range samples {
		putHeader(9, 6+nrRegs+dumpWords)
		put(samples[i][32], 1|1<<32, 0, 2)
		put(samples[i][:nrRegs]...)
		put(8 * dumpWords)
		put(samples[i][nrRegs:]...)
		put(8 * dumpWords)
	}
}
END
cat > t_arm64.s <<'END'
#include "textflag.h"

// Copy R4 words from R2 to R1.
#define COPY MOVD.P 8(R2), R5; MOVD.P R5, 8(R1); SUB $1, R4; CBNZ R4, -3(PC)

TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVD	·taken(SB), R0
	CMP	$1000, R0
	BGE	full
	MOVD	$(8*(33+256)), R1
	MUL	R0, R1
	MOVD	$·samples(SB), R3
	ADD	R3, R1
	ADD	$1, R0
	MOVD	R0, ·taken(SB)
	ADD	$184, R2
	MOVD	(8*31)(R2), R3
	MOVD	$33, R4
	COPY
	MOVD	R3, R2
	MOVD	$256, R4
	COPY
full:
	RET

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD	$handler<>(SB), R0
	MOVD	R0, ret+0(FP)
	RET
END

# Otherwise a signal comes only at the end of a basic block.
each_insn=-singlestep
if qemu-aarch64 -h 2> /dev/null | grep -q one-insn-per-tb; then
	each_insn=-one-insn-per-tb
fi

# The argument keeps a dump of the main thread's stack within that stack.
build "arm64" "GOARCH=arm64 go build -ldflags '-s -w' -o t
	timeout -s KILL 120 env -i GODEBUG=asyncpreemptoff=1 $(command -v qemu-aarch64) ${each_insn} \
		${PWD}/t $(printf 'x%.0s' {1..2048}) > perf.data" || finish

calls='((main.(leaf|framed);)?main.small;|main.wide;|runtime.duff[a-z]*;)?main.large;main.work;'
fault='main.recovers;([^;]*;){1,4}runtime.sigpanic;main.faults;main.defers;'
holds "Calls" '^main.(leaf|framed|small|large|wide);' \
	"${calls}(${fault})?main.main;runtime.main;runtime.goexit[^;]*;"
check "Through a fault" grep -qE "${fault}main.main;" stacks.txt

finish

// SPDX-License-Identifier: GPL-2.0

// Short goroutines of two kinds take turns on the same threads, and on the same recycled stacks.
package main

import "sync"

var sink int

//go:noinline
func spin(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum += i ^ sum>>3
	}
	return
}

//go:noinline
func walk(depth, onEachLevel, atBottom int) int {
	var pad [24]int

	pad[depth%len(pad)] = spin(onEachLevel)
	if depth == 0 {
		return spin(atBottom)
	}
	return walk(depth-1, onEachLevel, atBottom) + pad[onEachLevel%len(pad)]
}

//go:noinline
func spread(done *sync.WaitGroup) {
	sink = walk(80, 4000, 0)
	done.Done()
}

//go:noinline
func deep(done *sync.WaitGroup) {
	sink = walk(80, 0, 320000)
	done.Done()
}

func main() {
	var done sync.WaitGroup

	for round := 0; round < 500; round++ {
		done.Add(8)
		for i := 0; i < 4; i++ {
			go spread(&done)
			go deep(&done)
		}
		done.Wait()
	}
}

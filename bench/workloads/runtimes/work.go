// SPDX-License-Identifier: GPL-2.0
// Goroutines that allocate, recurse, read the clock and, with cgo, call C.
package main

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"regexp"
	"sync"
	"time"
)

type node struct {
	Name     string
	Children []*node
}

var inC = func() {}

func tree(depth int) *node {
	n := &node{Name: time.Now().String()}
	for i := 0; i < depth; i++ {
		n.Children = append(n.Children, tree(depth-1))
	}
	return n
}

func serve(done *sync.WaitGroup) {
	defer done.Done()

	var packed bytes.Buffer
	text, _ := json.Marshal(tree(5))
	json.Unmarshal(text, new(node))
	regexp.MustCompile(`\d+:\d+`).FindAll(text, -1)
	packer, _ := flate.NewWriter(&packed, flate.BestSpeed)
	packer.Write(text)
	packer.Close()
	inC()
}

func main() {
	for round := 0; round < 40; round++ {
		var done sync.WaitGroup
		for i := 0; i < 8; i++ {
			done.Add(1)
			go serve(&done)
		}
		done.Wait()
	}
}

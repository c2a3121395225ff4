// The same loop runs for 80% of the time in `inlined`, 10% in `called` and 10% in `generic`.
package main

import "fmt"

func inlined(x, steps uint64) uint64 {
	for i := uint64(0); i < steps; i++ {
		x = (x ^ i) * 0x9e3779b97f4a7c15 >> 1
	}
	return x
}

//go:noinline
func called(x, steps uint64) uint64 {
	for i := uint64(0); i < steps; i++ {
		x = (x ^ i) * 0xbf58476d1ce4e5b9 >> 1
	}
	return x
}

//go:noinline
func generic[Word ~uint64](x, steps Word) Word {
	for i := Word(0); i < steps; i++ {
		x = (x ^ i) * 0x94d049bb133111eb >> 1
	}
	return x
}

var unit uint64 = 10007

func main() {
	x := uint64(1)
	for round := 0; round < 1200; round++ {
		x = generic(called(inlined(x, 8*unit), unit), unit)
	}
	fmt.Println(x)
}

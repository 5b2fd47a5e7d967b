// Package thorough says how much the tests try. Every test runs either way.
// Usually one that could run on several servers, in several modes or many times
// over takes a sample of those; scripts/test --thorough takes them all.
package thorough

import (
	"fmt"
	"hash/crc32"
	"os"
	"testing"
)

// On reports whether this is a thorough run.
var On = os.Getenv("MILLRACE_TEST_THOROUGH") != ""

// Choose gives the value for this kind of run.
func Choose[T any](usual, thorough T) T {
	if On {
		return thorough
	}
	return usual
}

// Sample gives all cases in a thorough run, and otherwise the named ones.
func Sample[K comparable, V any](cases map[K]V, usual ...K) map[K]V {
	sample := map[K]V{}
	for _, name := range usual {
		c, found := cases[name]
		if !found {
			panic(fmt.Sprintf("there is no case %v", name))
		}
		sample[name] = c
	}
	return Choose(sample, cases)
}

// OneOf gives all cases in a thorough run, and otherwise one. The test's name
// chooses it, so that the tests of a kind share the cases among them.
func OneOf[T any](t testing.TB, cases ...T) []T {
	turn := int(crc32.ChecksumIEEE([]byte(t.Name()))) % len(cases)
	return Choose([]T{cases[turn]}, cases)
}

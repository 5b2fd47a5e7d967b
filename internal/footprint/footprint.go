// Package footprint keeps a process's memory small: while it works, and once it has become idle.
package footprint

import "runtime/debug"

// Shrink returns free heap to the system. Where it can, it also lets go of the
// program's own pages, most of which only starting up has touched. They stay
// in the system's cache, and come back as they are used.
func Shrink() {
	debug.FreeOSMemory()
	shrinkNative()
}

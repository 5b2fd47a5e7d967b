package footprint

// #include <stdlib.h>
// #ifdef __GLIBC__
// #include <malloc.h>
// static void trim(void) { malloc_trim(0); }
// #else
// static void trim(void) {}
// #endif
import "C"

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func shrinkNative() {
	C.trim() // DuckDB's heap
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is let go
	var start, end uintptr
	var isOurs bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) > 1 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			isOurs = err == nil && program != "" && strings.HasSuffix(line, " "+program+"\n") && !strings.Contains(fields[1], "w")
		// The loader writes to some read-only parts, and what it wrote is in no file.
		case len(fields) > 1 && (fields[0] == "Anonymous:" || fields[0] == "Swap:"):
			isOurs = isOurs && fields[1] == "0"
		case len(fields) > 0 && fields[0] == "VmFlags:" && isOurs: // the last line of each
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED) // it is only advice
		}
	}
}

package footprint

// glibc keeps up to eight heaps, or arenas, for each core, and gives each thread one. A goroutine
// calls DuckDB from any thread, so over time every arena grows to the most that a call has needed.
// Few arenas keep a server's memory flat. They are capped in a constructor, since Go's runtime
// starts threads before any of our Go code runs.

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void capArenas(void) {
	const long fewest = 2, coresToOne = 4;
	const char *tunables = getenv("GLIBC_TUNABLES");
	if (getenv("MALLOC_ARENA_MAX") || (tunables && strstr(tunables, "glibc.malloc.arena_max"))) {
		return;
	}
	long arenas = sysconf(_SC_NPROCESSORS_ONLN) / coresToOne;
	mallopt(M_ARENA_MAX, arenas > fewest ? arenas : fewest);
}
#endif
*/
import "C"

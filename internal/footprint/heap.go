package footprint

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// BoundHeap keeps garbage from doubling a large heap, unless the environment sets Go's own limits.
// Such a heap is mostly rows, which hold no pointers and so cost little to collect.
func BoundHeap() {
	// A soft limit: ordinary work stays far below it, and the copies of a huge value are collected at once.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(320 << 20)
	}
	if os.Getenv("GOGC") == "" {
		adjustAfterCollection()
	}
}

func adjustAfterCollection() {
	const garbage, leastPercent = 32 << 20, 30
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(int(min(max(100*garbage/max(live[0].Value.Uint64(), 1), leastPercent), 100)))
		adjustAfterCollection()
	}, struct{}{})
}

package footprint

import (
	"os"
	"regexp"
	"runtime"
	"sync"
	"testing"
)

// An arena is a writable mapping that starts at a multiple of 64 MiB.
var arenaMapping = regexp.MustCompile(`(?m)^[0-9a-f]+[048c]000000-[0-9a-f]+ rw-p `)

func countArenas(t *testing.T) int {
	t.Helper()
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	return len(arenaMapping.FindAll(mappings, -1))
}

func TestThreadsShareAFewArenas(t *testing.T) {
	before := countArenas(t)
	var started, ended sync.WaitGroup
	counted := make(chan struct{})
	for range 8 * runtime.NumCPU() {
		started.Add(1)
		ended.Go(func() {
			runtime.LockOSThread() // so each gets a thread, which takes an arena as it starts
			started.Done()
			<-counted
		})
	}
	started.Wait()
	after := countArenas(t)
	close(counted)
	ended.Wait()
	if after-before > runtime.NumCPU() {
		t.Errorf("the threads took %d new arenas on %d cores", after-before, runtime.NumCPU())
	}
}

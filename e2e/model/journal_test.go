package model

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// journal has all that happened in a trial: statements, faults and what the program said.
type journal struct {
	mu    sync.Mutex
	lines []string
}

// newJournal returns one that is shown if the test fails.
func newJournal(t *testing.T, seed uint64) *journal {
	j := &journal{}
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		const shown = 30
		file, err := os.CreateTemp("", fmt.Sprintf("millrace-model-%d-*.log", seed)) //nolint:usetesting // it must outlast the test
		must(t, err)
		_, err = file.WriteString(strings.Join(j.lines, "\n") + "\n")
		must(t, err, file.Close())
		engine, _, _ := strings.Cut(t.Name(), "/")
		t.Logf("%s\n...\n%s\nAll statements are in %s\nRepeat with: scripts/test ./e2e/model -run %s -seed %d -kills 1", j.lines[0],
			join(j.lines[max(1, len(j.lines)-shown):], "\n", func(line string) string { return fmt.Sprintf("%.300s", line) }), file.Name(), engine, seed)
	})
	return j
}

func (j *journal) add(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

// Package harness drives the built millrace program against real servers.
//
// A Pipeline joins a Source and a Target, runs commands, and compares the two
// ends as multisets of canonical rows. Each end is read with its own SQL, so
// the comparison shares no code with the sync. A Scenario is a story in SQL,
// and a Style is one way of syncing while it unfolds.
//
// A new kind of source or target is one file that implements Source or Target.
package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/testserver"
)

// BinaryVariable may hold the absolute path of a program that is already built.
const BinaryVariable = "MILLRACE_TEST_BINARY"

// patience bounds every wait. It is generous, since only a failing test meets it.
const patience = 2 * time.Minute

var binary = os.Getenv(BinaryVariable)

// Main builds the program and runs the tests. Call it from TestMain.
func Main(m *testing.M) int { return run(m, "lite") }

// MainWithClouds is Main for tests that all need the clouds' libraries.
func MainWithClouds(m *testing.M) int { return run(m, "") }

func run(m *testing.M, tags string) int {
	// The tests mostly wait for other processes. The command line still overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(3*runtime.NumCPU())); err != nil {
		panic(err)
	}
	// scripts/test sets it for the tests, and the program is to use its own.
	_ = os.Unsetenv("GOGC")
	// Asking a server without TLS for it costs that server a process. Tests of TLS name their mode.
	_ = os.Setenv("PGSSLMODE", "disable")
	testserver.IsolateClouds()
	if binary == "" {
		var err error
		if binary, err = build(tags); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return m.Run()
}

// Binary is the path of the program under test.
func Binary() string { return binary }

var fullBinary = sync.OnceValues(func() (string, error) { return build("") })

// build makes the program with some tags.
func build(tags string) (string, error) {
	folder, err := testserver.Made("millrace-"+cmp.Or(tags, "full"), func(folder string) error {
		// Tables for a debugger take long to link, and stack traces need none.
		if output, err := exec.Command("go", "build", "-tags", tags, "-ldflags", "-s -w", "-o", folder, "github.com/millrace/millrace/cmd/millrace").CombinedOutput(); err != nil {
			return fmt.Errorf("build millrace: %w\n%s", err, output)
		}
		return nil
	})
	return filepath.Join(folder, "millrace"), err
}

// Await fails the test unless the condition comes to return nil.
func Await(t testing.TB, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %s: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

package history_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/history"
)

// storeVariable makes the test play the process that is killed.
const storeVariable = "HISTORY_TEST_STORE"

func TestAKilledRunFailsAndKeepsItsSteps(t *testing.T) {
	done := history.Step{Number: 1, Status: history.Success, Started: newYear, Finished: newYear.Add(time.Second), State: []byte("done")}
	busy := history.Step{Number: 2, Status: history.Running, Started: newYear.Add(2 * time.Second), State: []byte("busy")}
	if path := os.Getenv(storeVariable); path != "" {
		journal := begin(t, open(t, path), history.Run{Started: newYear, State: []byte("run")})
		must(t, journal.Save(done))
		must(t, journal.Save(busy))
		fmt.Println("saved")
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		must(t, journal.End(history.Success, "", 0))
		return
	}

	path := history.Path(t.TempDir())
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), storeVariable+"="+path)
	_, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	expect(t, line, "saved\n")

	store := open(t, path)
	run, err := store.Run(t.Context(), 1)
	must(t, err)
	expect(t, run.Status, history.Running)

	must(t, child.Process.Kill())
	_ = child.Wait() // reports the kill
	locks, err := filepath.Glob(filepath.Join(store.DB.LockFolder(), "*"))
	must(t, err)
	expect(t, len(locks), 1)
	lastTouch := newYear.Add(time.Hour)
	must(t, os.Chtimes(locks[0], lastTouch, lastTouch))
	const message = "the process ended before this finished"
	run, err = store.Run(t.Context(), 1)
	must(t, err)
	expect(t, run, history.Run{
		ID: 1, Status: history.Failed, Message: message, Started: newYear, Finished: lastTouch, State: []byte("run"),
		Kind: history.Job, Cause: history.ByCommand, Attempt: 1,
	})
	steps, err := store.Steps(t.Context(), 1)
	must(t, err)
	busy.Status, busy.Message, busy.Finished = history.Failed, message, lastTouch
	expect(t, steps, []history.Step{done, busy})
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestFollowingAGrowingFileIntoPostgres(t *testing.T) {
	t.Parallel()
	dir, target := t.TempDir(), harness.NewPostgres(t, testserver.PostgresVersion(t, testserver.NewestPostgres))
	add := func(name, text string) {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err == nil {
			defer file.Close()
			_, err = file.WriteString(text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	holds := func(want string) func() error {
		return func() error {
			rows, err := target.Query("SELECT count(*)::text, count(DISTINCT n)::text, max(zip), max(day)::text, sum(n)::text FROM public.events")
			if err == nil && strings.Join(rows[0], " ") != want {
				err = fmt.Errorf("the table has %v, not %s", rows[0], want)
			}
			return err
		}
	}
	add("s.sync.yaml", "type: sync\nfrom: events_*.csv\nmode: append\ninterval: 50ms\nto: "+target.URL()+"\n")
	add("events_1.csv", "n;zip;day\n0;00123;31.01.2026\n")
	follow := func() *harness.Process {
		return harness.Start(t, harness.Millrace(dir, "sync", "s.sync.yaml", "--follow"))
	}
	sync := follow()
	sync.Await(holds("1 1 00123 2026-01-31 0"))
	for n := 1; n < 20_000; n++ {
		if add("events_1.csv", fmt.Sprintf("%d;00123;31.01.2026\n", n)); n == 10_000 {
			sync.Stop(syscall.SIGKILL)
			sync = follow()
		}
	}
	sync.Await(holds("20000 20000 00123 2026-01-31 199990000"))
	add(".draft", "n,day,late\n0.5,2026-02-01,7\n")
	if err := os.Rename(filepath.Join(dir, ".draft"), filepath.Join(dir, "events_2.csv")); err != nil {
		t.Fatal(err)
	}
	sync.Await(holds("20001 20001 00123 2026-02-01 199990000.5"))
	sync.Stop(syscall.SIGTERM).Require(0)
}

package e2e

import (
	"os/exec"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

// A limit on the size of files stands in for a full disk, which only root can make.
func TestFullWarehouseIsAClearErrorAndThenHeals(t *testing.T) {
	t.Parallel()
	const bulk = "SELECT i, (SELECT string_agg(md5(i || ':' || j), '') FROM generate_series(1, 30) j) FROM generate_series"
	s := newSync(t, "CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t "+bulk+"(1, 12000) i")
	s.Settings["name"] = "shop"
	cramped := func() {
		t.Helper()
		program := harness.Millrace("", "sync", "--from", s.db.URL(), "--to", s.file.URL(), "--mode", "cdc", "--name", "shop")
		limited := exec.Command("sh", append([]string{"-c", `ulimit -f 6000 && exec "$@"`, "sh"}, program.Args...)...)
		harness.Start(t, limited).Wait().Require(1, "cannot store more")
	}
	cramped()
	s.Sync()
	s.db.Exec("INSERT INTO t " + bulk + "(12001, 24000) i")
	cramped()
	s.requireRecopied(s.Sync(), "public.t", false)
}

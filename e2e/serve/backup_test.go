package serve

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestABackupOfABusyServerUndoesTheLossOfItsState(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Exec("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1)")
	p := harness.NewProject(t, map[string]string{
		"a.sync.yaml": "{type: sync, from: shop, mode: cdc}",
		"make.orch.yaml": statement("CREATE VIEW v AS SELECT sum(id) AS n FROM public.a; CREATE DATABASE other; CREATE TABLE other.main.t AS SELECT 7; " +
			"CREATE TABLE gone (n INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone"),
		"millrace.yaml": "connections: {shop: '${secret.shop}'}\nsecrets: [{type: local}]\nschedules: {a: {sync: a.sync.yaml, follow: true}}",
	})
	p.Env = []string{"XDG_CONFIG_HOME=" + t.TempDir()}
	p.RunWith(db.URL, "secret", "set", "shop").Require(0)
	server := p.Serve()
	awaitRows(p, server.Process, "SELECT id FROM public.a", "1")
	p.Run("run", "make.orch.yaml").Require(0)
	p.Run("agents", "add", "kept").Require(0)
	p.Run("backup", "b.zip").Require(0)
	p.Run("backup", "b.zip").Require(2, "exists")
	p.Run("restore", "b.zip", "--force").Require(2, "stop")
	db.Exec("INSERT INTO a VALUES (2)") // which the source forgets once the lost warehouse has it
	awaitRows(p, server.Process, "FROM v", "3")
	server.Stop(syscall.SIGTERM).Require(0)

	whole, err := os.ReadFile(filepath.Join(p.Dir, "b.zip"))
	if err != nil {
		t.Fatal(err)
	}
	p.Write("cut.zip", string(whole[:len(whole)/2]))
	inWarehouse := bytes.Index(whole, []byte("warehouses/default/warehouse.databases/other")) + 200
	p.Write("spoilt.zip", string(whole[:inWarehouse])+"spoilt"+string(whole[inWarehouse+6:]))
	p.Run("restore", "cut.zip", "--force").Require(2, "cut.zip")
	p.Run("restore", "spoilt.zip", "--force").Require(1, "damaged")
	p.Run("restore", "b.zip").Require(2, "--force")
	awaitRows(p, server.Process, "FROM v", "3")

	remove(p, ".millrace")
	p.Run("restore", "b.zip").Require(0)
	awaitRows(p, server.Process, "FROM v, other.main.t", "1,7")
	p.Write(".millrace/history.db", "no longer a database, and long enough to be taken for one")
	p.Run("restore", "b.zip", "--only", "history", "--force").Require(0, "history.db.replaced-")

	// The same file moves the history to PostgreSQL, where new runs go on from the old ones.
	store := testserver.Postgres(t).URL
	p.Run("restore", "b.zip", "--only", "history", "--store", store).Require(0)
	p.Env = append(p.Env, "MILLRACE_ADMIN_PASSWORD=not the restored one")
	server = p.Serve("--store", store)
	awaitRows(p, server.Process, "FROM v", "3")
	server.Get("/api/v1/agents").Require(200, "kept")
	p.Run("backup", "c.zip", "--only", "history").Require(0)
	server.Stop(syscall.SIGTERM).Require(0)
	p.Env = append(p.Env, "MILLRACE_STORE=sqlite:back.db")
	p.Run("restore", "c.zip").Require(0)
	var got []string
	for _, run := range p.Runs() {
		got = append(got, fmt.Sprint(run.ID, " ", run.Kind, " ", run.Status))
	}
	if fmt.Sprint(got) != "[3 follow cancelled 2 job success 1 follow cancelled]" {
		t.Errorf("got %v", got)
	}
}

package harness

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/thorough"
)

// transfer is pgbench's own transaction, but for the number of accounts.
const transfer = `\set aid random(1, :accounts)
\set tid random(1, 10)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :delta;
INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, 1, :aid, :delta, now());
END;
`

// StartBank makes pgbench's tables, and keeps them busy until the process is stopped.
// The history has no key, so a change that is applied twice shows there.
func StartBank(t testing.TB, db *testserver.PostgresDatabase) *Process {
	t.Helper()
	accounts := thorough.Choose(15_000, 100_000)
	Start(t, exec.Command(db.Tool("pgbench"), "--initialize", "--init-steps=dtp", db.URL)).Wait().Require(0)
	db.Exec(fmt.Sprintf(`INSERT INTO pgbench_branches VALUES (1, 0);
		INSERT INTO pgbench_tellers SELECT generate_series(1, 10), 1, 0;
		INSERT INTO pgbench_accounts SELECT generate_series(1, %d), 1, 0, '';
		ALTER TABLE pgbench_history REPLICA IDENTITY FULL`, accounts), "VACUUM ANALYZE pgbench_accounts")
	load := exec.Command(db.Tool("pgbench"), "--no-vacuum", "--client=2", "--rate=50", "--time=86400", "--file=-", fmt.Sprint("--define=accounts=", accounts), db.URL)
	load.Stdin = strings.NewReader(transfer)
	return Start(t, load)
}

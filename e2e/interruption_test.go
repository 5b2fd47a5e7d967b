package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

func TestMySQLLoginThatIsCutShortIsAPassingFault(t *testing.T) {
	t.Parallel()
	s := newMySQLSync(t, mysql84, mysqlItems)
	proxy := harness.NewProxy(t, s.db.URL())
	s.Settings["from"] = proxy.URL
	// These fall within the greeting, and within the TLS handshake.
	for _, bytes := range []int{20, 500, 1700, 2500} {
		proxy.Arm(harness.Cut{After: bytes})
		s.Run("sync").Require(1, "cannot reach")
	}
}

func TestMySQLTableTruncatedDuringVerifyIsInFlight(t *testing.T) {
	t.Parallel()
	s := newMySQLSync(t, mariaDB, mysqlItems, "CREATE TABLE gate (id int PRIMARY KEY)")
	s.Sync()
	holder := s.db.Connect()
	holder.Exec("LOCK TABLES shop.gate WRITE")
	verify := s.Start("verify")
	verify.Await(func() error {
		if len(s.db.MySQLDatabase.Query("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE LIKE '%metadata lock'")) == 0 {
			return errors.New("verify has not come to the locked table")
		}
		return nil
	})
	s.exec("TRUNCATE t")
	holder.Exec("UNLOCK TABLES")
	if got := verdicts(t, verify.Wait().Require(0)); !strings.Contains(got, "shop.t not-compared") {
		t.Fatalf("verify says\n%s", got)
	}
}

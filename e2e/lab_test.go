package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// lab is a copy of examples/cdc-lab, with a MySQL and a mail server of its own.
type lab struct {
	*testing.T
	dir      string
	shop     *testserver.MySQLDatabase
	smtp     *testserver.SMTP
	password string
}

func newLab(t *testing.T) *lab {
	l := &lab{
		T: t, dir: t.TempDir(), password: "lab-only",
		shop: testserver.PrivateMySQL(t, testserver.MySQLOptions{Version: testserver.MySQL84}), smtp: testserver.StartSMTP(t, "none", "PLAIN"),
	}
	l.must(os.CopyFS(l.dir, os.DirFS(filepath.Join("..", "examples", "cdc-lab"))))
	l.must(os.RemoveAll(filepath.Join(l.dir, ".millrace"))) // a reader may have run it in place
	l.edit("millrace.yaml", "3306", strconv.Itoa(l.shop.Server.Port()), "1025", strconv.Itoa(l.smtp.Port))
	l.edit("shop.sync.yaml", "24h", "1ms")
	script, err := os.ReadFile(filepath.Join(l.dir, "shop.sql"))
	l.must(err)
	l.shop.Exec(string(script))
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) edit(name string, oldAndNew ...string) {
	path := filepath.Join(l.dir, name)
	text, err := os.ReadFile(path)
	l.must(err)
	l.must(os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(string(text))), 0o600))
}

func (l *lab) millrace(status int, args ...string) harness.Outcome {
	l.Helper()
	command := harness.Millrace(l.dir, args...)
	command.Env = append(os.Environ(), "MILLRACE_SECRET_SHOP_PASSWORD="+l.password)
	outcome := harness.Start(l, command).Wait()
	outcome.Require(status)
	return outcome
}

func (l *lab) expect(want any, query string) {
	l.Helper()
	rows, err := csv.NewReader(strings.NewReader(l.millrace(0, "sql", "--format", "csv", query).Stdout)).ReadAll()
	l.must(err)
	if got := fmt.Sprintf("%q", rows[1:]); got != fmt.Sprintf("%q", want) {
		l.Errorf("%s\ngot  %s\nwant %q", query, got, want)
	}
}

// agrees compares a schema's tables with MySQL's own rows.
func (l *lab) agrees(schema string) {
	l.Helper()
	const customers, products = "SELECT id, name, coalesce(email, 'NULL'), ", "SELECT id, name, coalesce(note, 'NULL'), price FROM "
	l.expect(l.shop.Query(customers+"unix_timestamp(updated_at) FROM shop.customers WHERE NOT is_deleted ORDER BY id"),
		customers+"epoch(updated_at)::BIGINT FROM "+schema+".customers ORDER BY id")
	l.expect(l.shop.Query(products+"shop.products ORDER BY id"), products+schema+".products ORDER BY id")
}

// written checks, by the audit column, which rows the latest load of a table wrote.
func (l *lab) written(table, ids string) {
	l.Helper()
	l.expect([][]string{{ids}}, "SELECT string_agg(id, ' ' ORDER BY id) FROM "+table+" WHERE loaded_at = (SELECT max(loaded_at) FROM "+table+")")
}

func TestTheLabsJobsAndItsSyncAgreeWithMySQL(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	if report := l.millrace(0, "validate", "--offline").Stdout; !strings.Contains(report, "0 errors, 0 warnings") {
		t.Error(report)
	}
	l.millrace(0, "run", "initial_load.tran.yaml")

	for _, round := range []struct{ name, changes, fetched, customers, products string }{
		{"no change", "DO 0", "3", "1 2 3", "1 2 3"},
		{"ties with the newest row, and NULL against empty", `
			INSERT INTO customers VALUES (4, ' Noor ', '', 0, '2026-01-05 10:00:00');
			UPDATE customers SET email = NULL, updated_at = '2026-01-05 10:00:00' WHERE id = 3;
			UPDATE customers SET name = 'Liam O''Shea-Böhm', updated_at = '2026-01-05 10:00:00' WHERE id = 2;
			UPDATE products SET note = '' WHERE id = 1; UPDATE products SET note = NULL WHERE id = 3`, "2 3 4", "2 3 4", "1 3"},
		{"a late commit inside the overlap, and text that moves between columns", `
			INSERT INTO customers VALUES (5, 'Late', 'late@example.com', 0, '2026-01-05 09:56:00');
			UPDATE products SET name = 'Teapotb', note = 'lue' WHERE id = 2`, "2 3 4 5", "5", "2"},
		{"soft deletes, one of a row that was never loaded", `
			UPDATE customers SET is_deleted = TRUE, updated_at = '2026-01-05 11:00:00' WHERE id = 1;
			INSERT INTO customers VALUES (6, 'Brief', NULL, 1, '2026-01-05 11:00:00'), (7, 'New', NULL, 0, '2026-01-05 11:00:00');
			INSERT INTO products VALUES (4, 'Tray', NULL, 9.99)`, "1 2 3 4 5 6 7", "7", "4"},
		{"hard deletes, and a row that comes back", `
			DELETE FROM customers WHERE id = 2; UPDATE customers SET is_deleted = FALSE, updated_at = '2026-01-05 12:00:00' WHERE id = 1;
			DELETE FROM products WHERE id = 1; UPDATE products SET price = 6.51 WHERE id = 3`, "1 6 7", "1", "3"},
	} {
		t.Log(round.name)
		l.shop.Exec("USE shop; SET time_zone = '+00:00'; " + round.changes)
		for _, job := range []string{"incremental", "reconcile", "hash"} {
			l.millrace(0, "run", job+".orch.yaml")
		}
		l.agrees("raw")
		l.expect([][]string{{round.fetched}}, "SELECT string_agg(id, ' ' ORDER BY id) FROM raw.customer_changes")
		l.written("raw.customers", round.customers)
		l.written("raw.products", round.products)

		l.millrace(0, "sync", "shop.sync.yaml")
		l.agrees("replica")
	}

	// The minutes are counted by MySQL, before and after.
	lag := func() string {
		return "lag_minutes = " + l.shop.Query("SELECT unix_timestamp() DIV 60 - unix_timestamp(max(updated_at)) DIV 60 FROM shop.customers")[0][0]
	}
	if before, shown := lag(), l.millrace(0, "run", "lag.orch.yaml", "--json").Stdout; !strings.Contains(shown, before) && !strings.Contains(shown, lag()) {
		t.Errorf("no %q in %s", before, shown)
	}

	if mail := l.smtp.Take(t); len(mail) > 0 {
		t.Errorf("runs that succeeded sent %+v", mail)
	}
	l.password = "out-of-date"
	l.millrace(1, "run", "incremental.orch.yaml")
	mail := l.smtp.Take(t)
	if len(mail) != 1 || fmt.Sprint(mail[0].Recipients, mail[0].Headers["Subject"]) != "[data-team@example.com] [incremental failed]" ||
		!strings.Contains(mail[0].Body, "reader") || strings.Contains(mail[0].Body, l.password) {
		t.Errorf("received %+v", mail)
	}
	l.agrees("raw")
}

package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// size is one of the sizes that the docs promise. A sync follows each step, and
// in the end both databases compute the digest.
type size struct {
	name, digest    string
	postgres, mysql []string
}

const (
	postgresHundredMB = "(SELECT string_agg(repeat(md5(random()::text), 1000), '') FROM generate_series(1, 3200))"
	mysqlHundredMB    = "repeat(md5(rand()), 3200000)"
	changeSmallTable  = "INSERT INTO @ (id, n) VALUES (0, 7); UPDATE @ SET n = -n WHERE id < 5; DELETE FROM @ WHERE id = 9;"
)

var sizes = []size{{
	name: "transaction of 10M rows", digest: "SELECT concat(count(*), ' ', sum(id * n), ' ', sum(length(s))) FROM big.t",
	postgres: []string{
		"CREATE TABLE big.t (id bigint PRIMARY KEY, n int, s text)",
		"INSERT INTO big.t SELECT i, i % 1000, 'row number ' || i FROM generate_series(1, 10000000) i",
		"UPDATE big.t SET n = n + 1",
	},
	mysql: []string{
		"CREATE TABLE big.t (id bigint PRIMARY KEY, n int, s text)",
		"INSERT INTO big.t SELECT seq, seq % 1000, concat('row number ', seq) FROM big.seq_1_to_10000000",
	},
}, {
	name: "value of 100 MB", digest: "SELECT concat(min(concat(id, n, md5(s))), max(concat(id, n, md5(s)))) FROM big.t",
	postgres: []string{
		"CREATE TABLE big.t (id int PRIMARY KEY, n int, s text); INSERT INTO big.t VALUES (1, 1, " + postgresHundredMB + ")",
		"INSERT INTO big.t VALUES (2, 1, " + postgresHundredMB + ")",
		"UPDATE big.t SET n = 2 WHERE id = 1",
		"UPDATE big.t SET s = " + postgresHundredMB + " WHERE id = 2",
	},
	mysql: []string{
		"CREATE TABLE big.t (id int PRIMARY KEY, n int, s longtext); INSERT INTO big.t VALUES (1, 1, " + mysqlHundredMB + ")",
		"INSERT INTO big.t VALUES (2, 1, " + mysqlHundredMB + ")",
		"UPDATE big.t SET n = 2 WHERE id = 1",
	},
}, {
	name: "2000 tables", digest: "SELECT concat(count(*), ' ', sum(n)) FROM (SELECT n FROM big.t1 UNION ALL SELECT n FROM big.t777 UNION ALL SELECT n FROM big.t2000) t",
	postgres: []string{
		for2000("BEGIN; CREATE TABLE @ (id int PRIMARY KEY, n int, s text); INSERT INTO @ SELECT g, g, g FROM generate_series(1, 20) g; COMMIT;"),
		for2000("BEGIN;" + changeSmallTable + "COMMIT;"), "SELECT 1",
		for2000("BEGIN; INSERT INTO @ SELECT g, g, repeat(md5(random()::text), 8) FROM generate_series(101, 1100) g; COMMIT;"),
	},
	mysql: []string{
		for2000("CREATE TABLE @ (id int PRIMARY KEY, n int, s text); INSERT INTO @ SELECT seq, seq, seq FROM big.seq_1_to_20;"),
		for2000(changeSmallTable), "SELECT 1",
	},
}}

func for2000(statements string) string {
	var script strings.Builder
	for i := range 2000 {
		script.WriteString(strings.ReplaceAll(statements, "@", fmt.Sprint("big.t", i+1)))
	}
	return script.String()
}

// BenchmarkScale logs the time and peak memory of each sync.
func BenchmarkScale(b *testing.B) {
	for _, s := range sizes {
		b.Run("postgres/"+s.name, func(b *testing.B) {
			db := testserver.PrivatePostgres(b, testserver.PostgresOptions{Settings: map[string]string{"max_wal_size": "8GB", "autovacuum": "off"}})
			measureSyncs(b, db, s.postgres, s.digest, db.URL)
		})
		b.Run("files/"+s.name, func(b *testing.B) {
			db := testserver.PrivatePostgres(b, testserver.PostgresOptions{Settings: map[string]string{"max_wal_size": "8GB", "autovacuum": "off"}})
			measureSyncs(b, db, s.postgres, s.digest, db.URL, "file://"+b.TempDir())
		})
		b.Run("mariadb/"+s.name, func(b *testing.B) {
			db := testserver.PrivateMySQL(b, testserver.MySQLOptions{Version: testserver.MariaDB, Flags: "--max-allowed-packet=1G --innodb-buffer-pool-size=1G --innodb-log-file-size=512M"})
			measureSyncs(b, db, s.mysql, s.digest, strings.TrimSuffix(db.URL, db.Name)+"big")
		})
	}
}

// measureSyncs syncs from each URL of the route to the next, and from the last into DuckDB.
func measureSyncs(b *testing.B, db interface {
	Exec(scripts ...string)
	Query(query string) [][]string
}, steps []string, digest string, route ...string,
) {
	file := harness.NewDuckDB(b)
	db.Exec("CREATE SCHEMA big")
	for _, step := range steps {
		db.Exec(step)
		for i, from := range route {
			b.Logf("%s from %.4s after %.60s", measureSync(b, from, append(route, file.URL())[i+1]), from, step)
		}
	}
	got, err := harness.Millrace(b.TempDir(), "sql", "--on", file.URL(), "--format", "csv", "SELECT ("+digest+") AS d").Output()
	if want := db.Query(digest)[0][0]; err != nil || string(got) != "d\n"+want+"\n" {
		b.Fatalf("the replica gives %s (%v), want %s", got, err, want)
	}
}

func measureSync(b *testing.B, from, to string) string {
	sync, began := harness.Millrace(b.TempDir(), "sync", "--from", from, "--to", to, "--mode", "cdc"), time.Now()
	if output, err := sync.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output[max(0, len(output)-2000):])
	}
	state := sync.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" { // which counts bytes
		peak >>= 10
	}
	return fmt.Sprintf("%6.1f s %6.1f CPU s %4d MB", time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak)
}

package e2e

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func forEachOf2000(statement string) string {
	return "DO $$ BEGIN FOR i IN 1..2000 LOOP EXECUTE format('" + statement + "', 't' || i); IF i % 100 = 0 THEN COMMIT; END IF; END LOOP; END $$"
}

// BenchmarkScale logs the time and peak memory of each sync at the sizes that
// the docs promise. Each digest is computed by both databases.
func BenchmarkScale(b *testing.B) {
	const hundredMB = "(SELECT string_agg(repeat(md5(random()::text), 1000), '') FROM generate_series(1, 3200))"
	for name, c := range map[string]struct {
		steps  []string
		digest string
	}{
		"transaction of 10M rows": {[]string{
			"CREATE TABLE t (id bigint PRIMARY KEY, n int, s text)",
			"INSERT INTO t SELECT i, i % 1000, 'row number ' || i FROM generate_series(1, 10000000) i",
			"UPDATE t SET n = n + 1",
		}, "SELECT concat(count(*), ' ', sum(id * n), ' ', sum(length(s))) FROM public.t"},
		"value of 100 MB": {[]string{
			"CREATE TABLE t (id int PRIMARY KEY, n int, s text); INSERT INTO t VALUES (1, 1, " + hundredMB + ")",
			"INSERT INTO t VALUES (2, 1, " + hundredMB + ")",
			"UPDATE t SET n = 2 WHERE id = 1",
			"UPDATE t SET s = " + hundredMB + " WHERE id = 2",
		}, "SELECT string_agg(concat(id, n, md5(s)), ' ' ORDER BY id) FROM public.t"},
		"2000 tables": {[]string{
			forEachOf2000("CREATE TABLE %1$s (id int PRIMARY KEY, n int, s text); INSERT INTO %1$s SELECT g, g, g FROM generate_series(1, 20) g"),
			forEachOf2000("INSERT INTO %1$s VALUES (0, 7); UPDATE %1$s SET n = -n WHERE id < 5; DELETE FROM %1$s WHERE id = 9"),
			"SELECT",
		}, "SELECT concat(count(*), ' ', sum(n)) FROM (SELECT n FROM public.t1 UNION ALL SELECT n FROM public.t777 UNION ALL SELECT n FROM public.t2000) t"},
	} {
		b.Run(name, func(b *testing.B) {
			db := testserver.PrivatePostgres(b, testserver.PostgresOptions{Settings: map[string]string{"max_wal_size": "8GB", "autovacuum": "off"}})
			file := harness.NewDuckDB(b)
			for _, step := range c.steps {
				db.Exec(step)
				sync, began := harness.Millrace(b.TempDir(), "sync", "--from", db.URL, "--to", file.URL(), "--mode", "cdc"), time.Now()
				if output, err := sync.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, output[max(0, len(output)-2000):])
				}
				peak := sync.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
				if runtime.GOOS == "darwin" { // which counts bytes
					peak >>= 10
				}
				b.Logf("%6.1f s %6.1f CPU s %4d MB after %.60s", time.Since(began).Seconds(), (sync.ProcessState.UserTime() + sync.ProcessState.SystemTime()).Seconds(), peak, step)
			}
			if got, err := harness.Millrace(b.TempDir(), "sql", "--on", file.URL(), "--format", "csv", "SELECT ("+c.digest+") AS d").Output(); err != nil || string(got) != "d\n"+db.Value(c.digest)+"\n" {
				b.Fatalf("the replica gives %s (%v), want %s", got, err, db.Value(c.digest))
			}
		})
	}
}

package e2e

import (
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestNoMySQLMigrationBringsOutAHiddenColumn(t *testing.T) {
	t.Parallel()
	migrations := map[string]string{
		"expanded": "ALTER TABLE expanded RENAME COLUMN ssn TO ssn_old, ADD ssn text",
		"swapped":  "ALTER TABLE swapped RENAME COLUMN ssn TO note, RENAME COLUMN note TO ssn",
		"renamed":  "RENAME TABLE renamed TO moved",
		"online":   "CREATE TABLE _online_gho LIKE online; INSERT INTO _online_gho SELECT * FROM online; RENAME TABLE online TO _online_del, _online_gho TO online",
		"grown":    "ALTER TABLE grown ADD plain int DEFAULT 7",
	}
	s, tables := newMySQLSync(t, mariaDB), keys{"*": keys{}}
	for name := range migrations {
		s.exec("CREATE TABLE " + name + " (id int PRIMARY KEY, ssn text, note text); INSERT INTO " + name + " VALUES (1, 'SECRET', 'n')")
		tables[name] = keys{"exclude": []string{"ssn"}}
	}
	s.Settings["tables"] = tables
	s.Run("sync").Require(0)
	for _, migration := range migrations {
		s.exec(migration)
	}
	s.Run("verify", "--repair").Require(0)
	s.Run("resync", "--tables", "*").Require(0)
	s.RequireRows("SELECT string_agg(table_name, ' ' ORDER BY table_name) FROM duckdb_tables() WHERE schema_name = 'shop'", "expanded grown online renamed swapped")
	for name := range migrations {
		s.RequireRows("SELECT (t::text LIKE '%SECRET%')::text FROM shop."+name+" t", "false")
	}
	s.RequireRows("SELECT plain::text FROM shop.grown", "7")
}

func TestMySQLTablesKeepTheirPastThroughMigrations(t *testing.T) {
	t.Parallel()
	s := newMySQLSync(t, mariaDB,
		"CREATE TABLE rekeyed (id int PRIMARY KEY, c int NOT NULL); INSERT INTO rekeyed VALUES (3, 7)",
		"CREATE TABLE readded (id int PRIMARY KEY, d int); INSERT INTO readded VALUES (1, 5)",
		"CREATE TABLE zeroed (d date PRIMARY KEY); INSERT INTO zeroed VALUES ('2024-01-01')")
	s.Settings["write"], s.Settings["unfit"] = "history", "text"
	s.Run("sync").Require(0)
	s.exec("ALTER TABLE rekeyed DROP PRIMARY KEY, ADD PRIMARY KEY (id, c)", "INSERT INTO rekeyed VALUES (3, 9)",
		"ALTER TABLE readded DROP d", "SET sql_mode = ''; INSERT INTO zeroed VALUES ('0000-00-00')")
	s.Run("sync").Require(0)
	s.exec("ALTER TABLE readded ADD d int")
	s.Run("sync").Require(0)
	s.RequireRows("SELECT concat_ws(' ', id, c, _mr_valid_to) FROM shop.rekeyed ORDER BY c", "3 7", "3 9")
	s.RequireRows("SELECT concat_ws(' ', id, d, d_dropped) FROM shop.readded WHERE _mr_valid_to IS NULL", "1 5")
	s.RequireRows("SELECT d FROM shop.zeroed ORDER BY d", "0000-00-00", "2024-01-01")
}

func TestLongestMySQLKeyFitsPostgres(t *testing.T) {
	t.Parallel()
	const row = "INSERT INTO t SELECT unhex(group_concat(md5(rand()) SEPARATOR '')), 1 FROM seq_1_to_187"
	s := newMySQLSync(t, mariaDB, "CREATE TABLE t (k varbinary(3000) PRIMARY KEY, n int)", row)
	s.Pipeline = harness.NewPipeline(t, s.db, harness.NewPostgres(t, testserver.Postgres(t)))
	s.Sync()
	s.exec(row, "UPDATE t SET n = 2")
	s.requireRecopies()
}

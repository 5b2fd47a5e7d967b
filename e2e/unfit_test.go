package e2e

import (
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

const (
	prices = items + "CREATE TABLE prices (id int PRIMARY KEY, price numeric(8, 2), at timestamp); INSERT INTO prices VALUES (1, 1.5, '2024-01-01');"
	// Neither a DECIMAL nor a TIMESTAMP of DuckDB's holds these.
	unfitRow = "INSERT INTO prices VALUES (2, 'NaN', '294276-12-31 23:59:59.999999')"

	readPrices  = "SELECT id, coalesce(price::VARCHAR, '-'), coalesce(\"at\"::VARCHAR, '-') FROM public.prices ORDER BY id"
	readRejects = "SELECT table_name, row_key, column_name, original FROM _millrace.rejects ORDER BY ALL"
)

// byCopyAndByLog has an unfit row meet a policy on each of its two ways.
func byCopyAndByLog(t *testing.T, policy string, check func(s postgresSync)) {
	t.Parallel()
	for _, way := range []string{"copy", "log"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newSync(t, prices)
			if s.Settings["unfit"] = policy; way == "log" {
				s.Sync()
			}
			s.db.Exec(unfitRow, "DELETE FROM t WHERE id = 1")
			check(s)
		})
	}
}

func TestUnfitValueIsNullAndKeptInRejects(t *testing.T) {
	byCopyAndByLog(t, "null", func(s postgresSync) {
		if sync := s.Run("sync").Require(0); sync.Tables()["public.prices"].Rejected != 2 {
			s.T.Errorf("want two rejects, but %s", sync)
		}
		s.RequireRows(readPrices, "1|1.50|2024-01-01 00:00:00", "2|-|-")
		s.RequireRows(readRejects, "public.prices|id=2|at|294276-12-31 23:59:59.999999", "public.prices|id=2|price|NaN")
		s.db.Exec("UPDATE prices SET price = 2, at = NULL")
		s.Sync()
	})
}

func TestUnfitValueTurnsItsColumnToText(t *testing.T) {
	byCopyAndByLog(t, "text", func(s postgresSync) {
		s.Run("sync").Require(0)
		s.db.Exec("INSERT INTO prices VALUES (3, 3, '0044-03-15 BC')")
		s.Run("sync").Require(0)
		s.RequireRows(readPrices, "1|1.50|2024-01-01 00:00:00", "2|NaN|294276-12-31 23:59:59.999999", "3|3.00|0044-03-15 00:00:00 BC")
		s.RequireRows(readRejects)
	})
}

func TestUnfitValueFailsOnlyItsTable(t *testing.T) {
	byCopyAndByLog(t, "fail", func(s postgresSync) {
		sync := s.Run("sync").Require(1, "public.prices", "id=2")
		if tables := sync.Tables(); tables["public.prices"].Status != "stale" || tables["public.t"].Status != "live" {
			s.T.Errorf("want one table stale and one live, but %s", sync)
		}
		s.RequireRows("SELECT count(*) FROM public.t", "4")
		s.Run("sync").Require(1, "public.prices")
		s.db.Exec("DELETE FROM prices WHERE id = 2; UPDATE prices SET price = 7")
		s.Sync()
	})
}

func TestUnfitKeyFailsItsTable(t *testing.T) {
	t.Parallel()
	s := newSync(t, "CREATE TABLE t (id numeric(4) PRIMARY KEY); INSERT INTO t VALUES (1)")
	s.Sync()
	s.db.Exec("INSERT INTO t VALUES ('NaN')")
	s.Run("sync").Require(1, "public.t", "NaN")
	s.RequireRows("SELECT id::VARCHAR FROM public.t", "1")
	s.db.Exec("UPDATE t SET id = 2 WHERE id = 'NaN'")
	s.Sync()
}

func TestUnfitDefaultOfAnAddedColumnIsCounted(t *testing.T) {
	t.Parallel()
	s := newSync(t, items)
	s.Sync()
	s.db.Exec("ALTER TABLE t ADD price numeric(4) DEFAULT 'NaN'")
	if sync := s.Run("sync").Require(0); sync.Tables()["public.t"].Rejected == 0 {
		t.Errorf("want rejects, but %s", sync)
	}
	s.RequireRows("SELECT count(*), count(price) FROM public.t", "5|0")
}

func TestRowWithAnUnfitValueAndNoKeyCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := syncFrom(t, testserver.PostgresVersion(t, testserver.NewestPostgres), `CREATE TABLE t (n numeric(4), i interval); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t VALUES ('NaN', 'infinity'), (NULL, NULL), (1, '-infinity')`)
	s.Run("sync").Require(0)
	s.db.Exec("DELETE FROM t WHERE n IS NOT NULL")
	s.Sync()
}

func TestBytesThatAreNoTextAreRejected(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t)
	db.Server.NewDatabase(t).Exec("DROP DATABASE "+db.Name, "CREATE DATABASE "+db.Name+" ENCODING SQL_ASCII TEMPLATE template0")
	s := syncFrom(t, db, `CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'é'), (2, E'\xe9')`)
	s.Run("sync").Require(0)
	s.db.Exec(`INSERT INTO t VALUES (3, E'a\xff')`)
	s.Run("sync").Require(0)
	s.RequireRows("SELECT id, coalesce(s, '-') FROM public.t ORDER BY id", "1|é", "2|-", "3|-")
	s.RequireRows(readRejects, `public.t|id=2|s|"\xe9"`, `public.t|id=3|s|"a\xff"`)
}

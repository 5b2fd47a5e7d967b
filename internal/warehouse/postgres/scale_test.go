package postgres_test

import (
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/testserver"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

// logPlans has the server log the plan of each statement of later sessions.
func logPlans(db *testserver.PostgresDatabase) {
	db.Exec("ALTER DATABASE "+db.Name+" SET session_preload_libraries = auto_explain", "ALTER DATABASE "+db.Name+" SET auto_explain.log_min_duration = 0")
}

func TestMergesUseTheIndexAndLeaveTheCatalogAlone(t *testing.T) {
	t.Parallel()
	db := testserver.PrivatePostgres(t, testserver.PostgresOptions{Settings: map[string]string{"autovacuum": "off"}})
	logPlans(db)
	r := newReplica(t, db)
	for _, mode := range []sink.WriteMode{sink.Mirror, sink.SoftDelete, sink.History, sink.Log} {
		table := r.table("big "+string(mode), mode)
		must(t, r.copy(table, text, slices.Repeat([]string{"some text"}, 100_000)...))
		logged := len(db.Server.Log())
		const catalog = "SELECT md5(string_agg(xmin::text, '' ORDER BY oid)) FROM pg_class"
		var settled string
		for round := range 3 {
			for _, whole := range []bool{true, false} {
				must(t, r.update(table, 50, 1000, whole))
				must(t, r.commit())
			}
			if round == 0 {
				settled, logged = r.Value(catalog), len(db.Server.Log())
			}
		}
		r.expect(catalog, settled)
		if plans := db.Server.Log()[logged:]; !indexed.MatchString(plans) || scanned.MatchString(plans) {
			t.Errorf("%s has these plans:\n%s", mode, plans)
		}
	}
}

var indexed, scanned = regexp.MustCompile(`Index Scan (using|on) _mr_key`), regexp.MustCompile(`Seq Scan on "big|Merge Join`)

func step(b *testing.B, name string, work func()) {
	began := time.Now()
	work()
	b.ReportMetric(time.Since(began).Seconds(), name+"-s")
}

func BenchmarkMergeIntoTwoMillionRows(b *testing.B) {
	const rows = 2_000_000
	r := newReplica(b, testserver.PrivatePostgres(b, testserver.PostgresOptions{}))
	table := r.table("t", sink.Mirror)
	step(b, "copy", func() { must(b, r.copy(table, text, slices.Repeat([]string{"some text of a usual length"}, rows)...)) })
	for _, changes := range []int{1000, 100_000} {
		step(b, strconv.Itoa(changes), func() {
			must(b, r.update(table, changes, rows/changes, true))
			must(b, r.commit())
		})
	}
}

// BenchmarkManyTablesInOneCommit has the lock table of a default server.
func BenchmarkManyTablesInOneCommit(b *testing.B) {
	defaults := map[string]string{"max_connections": "100", "max_wal_senders": "10"}
	r := newReplica(b, testserver.PrivatePostgres(b, testserver.PostgresOptions{Settings: defaults}))
	for i := range 2000 {
		r.table("t"+strconv.Itoa(i), sink.Mirror)
	}
	for _, name := range []string{"copy", "recopy"} {
		step(b, name, func() {
			for _, t := range r.state.Tables {
				c, err := r.load(t, text, "a")
				must(b, err)
				must(b, r.writer.Publish(b.Context(), t, c))
			}
			must(b, r.commit())
		})
	}
	step(b, "merge", func() {
		for _, t := range r.state.Tables {
			must(b, r.update(t, 1, 1, false))
		}
		must(b, r.commit())
	})
}

// BenchmarkLoad compares the formats: the type name has no binary encoder.
func BenchmarkLoad(b *testing.B) {
	_, conn := connect(b, testserver.Postgres(b).URL)
	columns := []change.Column{
		{Name: "id", Type: bigint}, {Name: "at", Type: change.Type{Kind: change.TimestampTZ}}, {Name: "weight", Type: change.Type{Kind: change.Float64}},
		{Name: "price", Type: change.Type{Kind: change.Decimal, Precision: 12, Scale: 2}}, {Name: "note", Type: text},
	}
	rows := change.NewRows(columns)
	for i := range int64(100_000) {
		rows[0].AddWord(i)
		rows[1].AddWord(i * 987_654_321)
		rows[2].AddFloat(float64(i) / 7)
		rows[3].AddWord(i * 31)
		rows[4].AddString("some text of a usual length")
	}
	for format, note := range map[string]string{"binary": "text", "text": "name"} {
		warehousetest.Exec(b, conn, "CREATE TABLE t_"+format+" (id bigint, at timestamptz, weight float8, price numeric(12,2), note "+note+")")
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, warehouse.Load(b.Context(), conn, change.Name{Schema: "public", Table: "t_" + format}, columns, rows))
			}
		})
	}
}

package tables_test

import (
	"context"
	"testing"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/tables"
)

func TestQueryToGrid(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		for parameters, want := range map[string]string{
			"query: SELECT * FROM people ORDER BY id":                                                                      "[[1, Ann], [2, O'Brien], [3, ]]",
			"query: SELECT * FROM people WHERE false":                                                                      "[]",
			"query: SELECT 9007199254740993 AS n, gridVariableMapping: [[N, ID]]":                                          "[[9007199254740993, ]]",
			"mode: Basic, table: people, orderBy: [id], sort: Desc, limit: 2, gridVariableMapping: [[id, name], [id, id]]": "[[3, 3], [2, 2]]",
		} {
			p.leaves("query-to-grid", "gridVariable: people, "+parameters, "people", want)
		}
		for parameters, want := range map[string]string{
			"query: SELECT id FROM people":                     `no column "name"`,
			"table: people, gridVariableMapping: [[id, key]]":  `no column "key"`,
			"table: people, gridVariableMapping: [[name, id]]": "is a NUMBER",
		} {
			p.Contains(p.leaves("query-to-grid", "gridVariable: people, "+parameters, "people", "[[0, old]]"), want)
		}
	})
}

func TestAQueryPastItsQuotaIsStopped(t *testing.T) {
	onEachWarehouse(t, func(p project) {
		p.Runner.Catalog.Steps = append(p.Runner.Catalog.Steps, orchestrate.Component{
			Spec: job.Spec{Type: "read", Kind: job.Orchestration, Fields: tables.QueryFields()},
			Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
				_, err := tables.Read(ctx, s, orchestrate.Quota{Rows: 2, Bytes: 1 << 20})
				return orchestrate.Outcome{}, err
			},
		})
		// The endless query would take hours. The temporary table shows that the session outlives it.
		steps := p.Run(`
    Temp: {type: sql-executor, transitions: {success: [Fits]}, parameters: {sqlScript: "CREATE TEMP TABLE n AS SELECT * FROM generate_series(1, 1000) AS g(i)"}}
    Fits: {type: read, transitions: {success: [Long]}, parameters: {table: people, limit: 2}}
    Long: {type: read, transitions: {failure: [Wide]}, parameters: {table: people}}
    Wide: {type: read, transitions: {failure: [Begin]}, parameters: {query: "SELECT repeat('x', 600000) FROM people"}}
    Begin: {type: begin, transitions: {success: [Empty]}}
    Empty: {type: truncate-table, transitions: {success: [Endless]}, parameters: {targetTable: [people]}}
    Endless: {type: read, transitions: {failure: [Undo]}, parameters: {query: "SELECT a.i FROM n a, n b, n c, n d"}}
    Undo: {type: rollback, transitions: {success: [After]}}
    After: {type: read, parameters: {query: "SELECT count(*) FROM n"}}`,
			"success: Temp=success Fits=success Long=failed Wide=failed Begin=success Empty=success Endless=failed Undo=success After=success").Steps
		p.Contains(steps[2].Message, "more than 2 rows")
		p.Contains(steps[3].Message, "larger than 1 MiB")
		p.Contains(steps[6].Message, "more than 2 rows")
		p.Holds("SELECT count(*) FROM people", "[[3]]")
	})
}

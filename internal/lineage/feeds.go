package lineage

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/sqltrace"
)

// feed traces a step that fills a table with a query of a connection. It never
// asks that connection, so a * stands for the columns that the table has by now.
func (j *jobTracer) feed(ctx context.Context, step Step, s orchestrate.SurveyedStep) {
	feed, own := s.Feed, j.session(ctx)
	table, err := j.Dialect.Locate(j.survey.Home, feed.Target.Database, feed.Target.Schema, feed.Target.Table)
	if s.Err != nil {
		err = s.Err
	}
	if err != nil {
		j.untraced(Remark{Step: step, Reason: j.reason(err, s.Name)})
		return
	}
	// As in most sources, a name's case does not count.
	foreign := *dialect.DuckDB
	foreign.DefaultSchema = feed.Schema
	outside := &sqltrace.Session{Dialect: &foreign}
	names, complete := outside.Names(feed.Query)
	if !complete && own.Describe != nil {
		if existing := own.Describe(table); existing != nil {
			names, complete = existing, true
		}
	}
	if complete {
		own.Declare(table, names)
	} else {
		j.untraced(Remark{Step: step, Table: table.String(), Reason: "only the warehouse can tell the columns of " + table.String() + ": run the jobs once"})
	}
	for i, origins := range outside.Query(feed.Query, names) {
		origins = slices.Clone(origins)
		for o := range origins {
			origins[o].Connection = feed.Connection
		}
		j.fill(step, sqltrace.Origin{Table: table, Column: names[i]}, origins, "")
	}
	j.assume(step, s.Assumed)
}

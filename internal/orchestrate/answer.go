package orchestrate

import (
	"fmt"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/fault"
)

// Answer is the result of a query, as text.
type Answer struct {
	Columns []change.Column
	Rows    [][]Cell
}

// Column finds a column: exactly, or else in another case.
func (a Answer) Column(name string) (int, error) {
	names := make([]string, len(a.Columns))
	for i, column := range a.Columns {
		names[i] = column.Name
	}
	if i := expr.IndexName(names, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the result has no column %q%s", name, fault.Suggest(name, names))
}

// Cell is one value of an Answer.
type Cell struct {
	Text string
	Null bool
}

// Quota is how much of a result is held in memory. Zero is no limit.
type Quota struct {
	Rows int
	// Bytes is counted as by expr.CellSize.
	Bytes int
	// Cut drops the rows beyond Rows, which would otherwise fail the query.
	Cut bool
}

// The quotas of steps.
var (
	FirstRow = Quota{Rows: 1, Bytes: expr.MaxGridBytes, Cut: true}
	AllRows  = Quota{Rows: expr.MaxGridRows, Bytes: expr.MaxGridBytes}
)

// gatherer makes an Answer of a query's rows.
type gatherer struct {
	Answer
	quota Quota
	bytes int
}

// add fails as soon as the quota is passed, which stops the query and, like any
// failed statement, an open transaction. That is why a cut result is read to its end.
func (g *gatherer) add(_ []change.Column, rows change.Rows) error {
	const advice = "add a LIMIT, select fewer columns, or keep it in a table"
	for i := range rows.Len() {
		if full := g.quota.Rows > 0 && len(g.Rows) == g.quota.Rows; full && g.quota.Cut {
			return nil
		} else if full {
			return fmt.Errorf("the result has more than %d rows: %s", g.quota.Rows, advice)
		}
		cells := make([]Cell, len(rows))
		for c := range rows {
			cells[c] = Cell{Text: rows[c].Text(i), Null: rows[c].States[i] == change.Null}
			if g.bytes += expr.CellSize(cells[c].Text); g.quota.Bytes > 0 && g.bytes > g.quota.Bytes {
				return fmt.Errorf("the result is larger than %d MiB: %s", g.quota.Bytes>>20, advice)
			}
		}
		g.Rows = append(g.Rows, cells)
	}
	return nil
}

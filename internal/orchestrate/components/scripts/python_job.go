package scripts

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/scripts/python"
	"github.com/millrace/millrace/internal/sqltext"
)

// pythonJob is a step as a Python script sees it.
type pythonJob struct {
	*orchestrate.Step
	written int64
}

// Execute runs the statements of a query, and returns the last one's result.
func (j *pythonJob) Execute(ctx context.Context, query python.Query) (python.Result, error) {
	db, err := j.Warehouse(ctx)
	if err != nil {
		return python.Result{}, err
	}
	sql, err := query.Bind(db.Dialect, db.Language().Lexicon())
	if err != nil {
		return python.Result{}, err
	}
	statements := db.Language().Split(sql)
	if len(statements) == 0 {
		return python.Result{}, errors.New("the SQL is empty")
	}
	if !givesRows(db.Language().Lexicon().Code(statements[len(statements)-1])) {
		changed, err := db.Run(ctx, sql)
		j.written += changed
		return python.Result{Changed: changed}, err
	}
	answer, err := db.Ask(ctx, sql, orchestrate.AllRows)
	return resultOf(answer), err
}

var rowlessVerbs = []string{
	"INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE",
	"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SET", "RESET", "USE",
}

// givesRows chooses between a result and a count of rows, since a connection
// gives only one of the two.
func givesRows(tokens []sqltext.Token) bool {
	return len(tokens) == 0 || !slices.ContainsFunc(rowlessVerbs, tokens[0].Is) ||
		slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Is("RETURNING") })
}

func resultOf(answer orchestrate.Answer) python.Result {
	result := python.Result{Rows: make([][]*string, len(answer.Rows))}
	for _, column := range answer.Columns {
		result.Columns = append(result.Columns, python.Column{Name: column.Name, Type: column.Type})
	}
	for r, row := range answer.Rows {
		result.Rows[r] = make([]*string, len(row))
		for c := range row {
			if !row[c].Null {
				result.Rows[r][c] = &row[c].Text
			}
		}
	}
	return result
}

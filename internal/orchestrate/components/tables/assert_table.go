package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/job/rowcount"
	"github.com/millrace/millrace/internal/orchestrate"
)

// ifPresent hides a field when the table is expected to be missing.
var ifPresent = job.Condition{Key: "exists", Is: "No"}

var assertTable = orchestrate.Component{
	Spec: job.Spec{
		Type: "assert-table", Kind: job.Orchestration, Title: "Assert Table",
		Help: "Fails unless a table or view exists and has the expected columns and number of rows, and names all that differs.",
		Fields: append(tableFields(job.Field{Key: "tableName", Help: tableHelp},
			job.Field{Key: "exists", Type: job.Flag, Default: "Yes", Help: "With `No`, the table must be missing."},
			job.Field{Key: "tableMetadata", Type: job.Rows, Unless: ifPresent, Cells: typedCells(),
				Help: "All the table's columns. A size or scale is tested only if it is given and the warehouse keeps one. Left out, any columns do."},
			job.Field{Key: "ignoreMetadataOrder", Type: job.Flag, Default: "No", Unless: ifPresent, Help: "Whether the columns may come in any order."},
		), rowcount.Fields(ifPresent)...),
	},
	Check: func(s *orchestrate.Step) error {
		if _, err := rowcount.Expected(s.Params); err != nil {
			return err
		}
		return checkColumns(s.Rows("tableMetadata"))
	},
	Run: assert,
}

func assert(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
	t, err := lookUp(ctx, s, s.Text("tableName"))
	switch {
	case err != nil:
		return outcome, err
	case s.Flag("exists") && !t.Exists():
		return outcome, t.missing()
	case !s.Flag("exists") && t.Exists():
		return outcome, fmt.Errorf("%s exists, and should not", t.name)
	case !t.Exists():
		return orchestrate.Outcome{Message: t.name.String() + " is missing, as expected"}, nil
	}
	differences, err := columnDifferences(ctx, s, t)
	if err != nil {
		return outcome, err
	}
	expected, err := rowcount.Expected(s.Params)
	if err != nil {
		return outcome, err
	}
	if expected != nil {
		answer, err := t.db.Query(ctx, "SELECT count(*) FROM "+t.sql, orchestrate.FirstRow)
		if err == nil {
			outcome.Rows, err = strconv.ParseInt(answer.Rows[0][0].Text, 10, 64)
		}
		if err != nil {
			return outcome, err
		}
		if !expected.Holds(outcome.Rows) {
			differences = append(differences, fmt.Sprintf("the row count is %d, not %s", outcome.Rows, expected.Words))
		}
	}
	if len(differences) > 0 {
		return outcome, errors.New(t.name.String() + ": " + strings.Join(differences, "; "))
	}
	outcome.Message = t.name.String() + " is as expected"
	return outcome, nil
}

func columnDifferences(ctx context.Context, s *orchestrate.Step, t *table) (differences []string, err error) {
	if !s.Has("tableMetadata") {
		return nil, nil
	}
	if err := t.readTypes(ctx); err != nil {
		return nil, err
	}
	names := t.columnNames()
	var found []int
	for _, row := range s.Rows("tableMetadata") {
		expected, err := declaredType(row)
		if err != nil {
			return nil, err
		}
		i, err := findColumn("it", names, row.Text("name"))
		if err != nil {
			differences = append(differences, fmt.Sprintf("column %q is missing", row.Text("name")))
			continue
		}
		if expected.Kind != change.Decimal { // whose size is compared
			expected = t.db.Dialect.Declared(expected)
		}
		if found = append(found, i); !fits(column(t.Columns[i]), expected, row) {
			differences = append(differences, fmt.Sprintf("column %q is %s, not %s", names[i], t.Columns[i].Type.Native, writtenType(row)))
		}
	}
	for i, name := range names {
		if !slices.Contains(found, i) {
			differences = append(differences, fmt.Sprintf("column %q is not expected", name))
		}
	}
	if !slices.IsSorted(found) && !s.Flag("ignoreMetadataOrder") {
		differences = append(differences, "the columns come in another order: "+strings.Join(names, ", "))
	}
	return differences, nil
}

// fits compares types as Snowflake would, where each integer is a NUMBER(38,0).
func fits(actual column, expected change.Type, row job.Params) bool {
	name, size, scale := actual.jobType()
	wantName, wantSize, wantScale := dialect.JobType(expected)
	sized := row.Has("size") || strings.Contains(row.Text("type"), "(")
	switch {
	case actual.isWideNumber():
		return expected.Kind == change.Decimal
	case name != wantName:
		return false
	case expected.Kind == change.Text:
		return actual.Length == 0 || !row.Has("size") || strconv.Itoa(size) == strings.TrimSpace(row.Text("size"))
	case expected.Kind == change.Decimal:
		return (!sized || size == wantSize) && (!sized && !row.Has("scale") || scale == wantScale)
	default:
		return scale == wantScale
	}
}

func writtenType(row job.Params) string {
	sizes := strings.TrimSuffix(row.Text("size")+","+row.Text("scale"), ",")
	if sizes == "" {
		return row.Text("type")
	}
	return row.Text("type") + "(" + sizes + ")"
}

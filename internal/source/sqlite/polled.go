package sqlite

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/source"
)

var (
	_ source.Polled    = (*database)(nil)
	_ source.TextTimes = (*database)(nil)
	_ source.Ranger    = (*snapshot)(nil)
)

func (*database) KeepsTimesInText() {}

// Activity has no writers: there is one at a time, so none commits behind another.
func (*database) Activity(context.Context) (source.Activity, error) {
	return source.Activity{Now: time.Now(), Zone: "UTC"}, nil
}

func (d *database) Newest(ctx context.Context, table change.Table, cursor change.Column, limit *string) (newest string, err error) {
	term := termOf(cursor)
	shown := "max(" + term.Ordered + ")"
	if cursor.Type.Kind == change.Date {
		shown = "date(" + shown + ")"
	} else if !cursor.Type.Kind.IsNumber() {
		shown = "strftime('%Y-%m-%d %H:%M:%f', " + shown + ")"
	}
	err = d.db.QueryRowContext(ctx, fmt.Sprintf("SELECT coalesce(%s, '') FROM %s AS t WHERE typeof(%s) IN ('integer', 'real') AND %s", shown, quote(table.Name.Table),
		term.Ordered, term.Condition(ranges.Set{Spans: []ranges.Span{{To: limit}}}))).Scan(&newest)
	return newest, d.explain(err)
}

// IndexFor asks for none on a time, which has too many spellings for an index to serve.
func (d *database) IndexFor(ctx context.Context, table change.Table, cursor string) (string, error) {
	isNumber := table.Columns[change.IndexOf(table.Columns, cursor)].Type.Kind.IsNumber()
	if !isNumber || table.ByNameOnly || len(table.Key) > 0 && table.Key[0] == cursor {
		return "", nil
	}
	var indexes int
	err := d.db.QueryRowContext(ctx, "SELECT count(*) FROM pragma_index_list(?) l, pragma_index_info(l.name) i WHERE i.seqno = 0 AND i.name = ?",
		table.Name.Table, cursor).Scan(&indexes)
	if err != nil || indexes > 0 {
		return "", d.explain(err)
	}
	return fmt.Sprintf("CREATE INDEX %s ON %s (%s);", quote(table.Name.Table+"_"+cursor), quote(table.Name.Table), quote(cursor)), nil
}

// termOf compares times as SQLite reads them, to the millisecond. Any other value counts as NULL.
func termOf(c change.Column) ranges.Term {
	name := "t." + quote(c.Name)
	literal := func(value string) string {
		return "'" + strings.ReplaceAll(strings.TrimSuffix(value, "+00"), "'", "''") + "'"
	}
	if c.Type.Kind.IsNumber() {
		return ranges.Term{Ordered: name, Constant: func(value string) string { return "CAST(" + literal(value) + " AS INTEGER)" }}
	}
	return ranges.Term{
		Ordered:  "iif(" + name + " GLOB '[0-9][0-9][0-9][0-9]-*', julianday(" + name + "), NULL)",
		Constant: func(value string) string { return "julianday(" + literal(value) + ")" },
	}
}

func (s *snapshot) Within(_ context.Context, table change.Table, set ranges.Set) ([]source.Part, error) {
	return s.parts(table, "(SELECT * FROM "+quote(table.Name.Table)+" AS t WHERE "+termOf(set.Column).Condition(set)+")"), nil
}

package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/ranges"
	"github.com/millrace/millrace/internal/sink"
)

// differ finds how a table differs from rows that were read without a log. The
// warehouse compares them, on a connection beside the writer's, and the writer
// takes the result as it takes a log's changes. So each write mode works as ever.
type differ struct {
	session
	sink.Merge
	writer *writer
	target *sink.Table
	layout layout
	read   *shadow
	// live and key are the columns that the table and the rows share.
	live, key []change.Column
	origin    change.Origin
}

func (w *writer) Merge(ctx context.Context, t *sink.Table, m sink.Merge) (missed int64, err error) {
	w.setThrifty(false)
	read, l := shadowOf(m.Rows), layoutOf(t.Target, t.Shape)
	err = w.sink.with(ctx, func(db session) error {
		for _, c := range []sink.Copy{m.Rows, m.Parents, m.Present} {
			if err := shadowOf(c).settle(ctx, w.session); err != nil {
				return err
			}
		}
		d := &differ{
			session: db, Merge: m, writer: w, target: t, layout: l, read: read,
			live: l.pick(l.live()), key: l.pick(l.key), origin: change.Origin{Tx: read.at},
		}
		if len(d.key) == 0 {
			return d.writeMultiset(ctx)
		}
		if err := w.requireUniqueKey(ctx, t, read); err != nil {
			return err
		}
		switch err = d.writeKeyed(ctx); {
		case err != nil:
		case m.OnlyAdd:
			missed, err = d.countClashes(ctx)
		case m.Present != nil:
			missed, err = d.countMissed(ctx)
		}
		return err
	})
	if err != nil {
		return 0, blame(ctx, t.Source.Name, err)
	}
	return missed, w.then(ctx, t, func(layout) error {
		for _, c := range []sink.Copy{m.Rows, m.Parents, m.Present} {
			if s := shadowOf(c); s != nil {
				w.spent = append(w.spent, s)
			}
		}
		return w.addNewRejects(ctx, t, read, m.Unseen)
	})
}

// shadowOf is nil for no copy.
func shadowOf(c sink.Copy) *shadow {
	s, _ := c.(*shadow)
	return s
}

// current is the table's current rows t.
func (d *differ) current() string {
	if d.layout.shape.Write == sink.Log && len(d.key) == 0 { // it has only ever been added to
		return fmt.Sprintf("(SELECT * FROM %[1]s WHERE %[2]s > (SELECT coalesce(max(%[2]s), '') FROM %[1]s WHERE %[3]s IN ('%[4]s', '%[5]s'))) t",
			d.table(d.layout.relation), order, operation, recopyOp, truncateOp)
	}
	return "(SELECT t.* FROM " + d.currentRows(d.layout) + ") t"
}

// has is the condition that a copy has a row s which agrees with row t in some columns.
func (d *differ) has(c sink.Copy, columns []change.Column) string {
	return d.hasMatch(d.table(shadowOf(c).relation)+" s", "s.", "t.", columns, nil)
}

// hasMatch is the condition that some inner row of a FROM clause has the key and the values of the outer row.
// The inner columns are renamed, since in BigQuery one of them would hide an outer alias of the same name.
func (d *differ) hasMatch(from, inner, outer string, key, values []change.Column) string {
	columns := slices.Concat(key, values)
	renamed := numbered("c", columns)
	picked := join(columns, ", ", func(i int, c change.Column) string { return inner + d.d.Quote(c.Name) + " AS " + renamed[i].Name })
	same := join(columns, " AND ", func(i int, c change.Column) string {
		if i < len(key) {
			return d.d.Equal("m."+renamed[i].Name, outer+d.d.Quote(c.Name), c.Type)
		}
		return d.d.Same("m."+renamed[i].Name, outer+d.d.Quote(c.Name), c.Type)
	})
	return fmt.Sprintf("EXISTS (SELECT 1 FROM (SELECT %s FROM %s) m WHERE %s)", picked, from, same)
}

func (d *differ) gone() string {
	return "s." + d.d.Quote(d.read.shape.Columns[len(d.read.shape.Columns)-1].Target)
}

func (d *differ) writeKeyed(ctx context.Context) error {
	sides := fmt.Sprintf("%s s LEFT JOIN %s ON %s", d.table(d.read.relation), d.current(), d.sameKey(d.layout, d.key))
	differs, removed := "t."+loadedAt+" IS NULL AND NOT "+d.gone(), "t."
	if !d.OnlyAdd {
		differs += fmt.Sprintf(" OR t.%s IS NOT NULL AND (%s OR NOT (%s))", loadedAt, d.gone(), d.sameValues(d.live, d.live))
	}
	if d.OnlyAdd && d.Parents != nil { // a longer list would otherwise add its tail to the old one
		differs += " AND NOT " + d.hasMatch(d.current(), "t.", "s.", sharedColumns(d.Parents), nil)
	}
	if d.GoneHaveValues {
		removed = "s."
	}
	values := join(d.live, ", ", func(_ int, c change.Column) string {
		return fmt.Sprintf("CASE WHEN %s THEN %s%s ELSE s.%[3]s END", d.gone(), removed, d.d.Quote(c.Name))
	})
	if d.layout.shape.Write == sink.Log { // which shows what a row was before
		values += ", " + d.list("t.", d.live)
	}
	err := d.write(ctx, fmt.Sprintf("SELECT CASE WHEN %s THEN %d WHEN t.%s IS NULL THEN %d ELSE %d END, %s FROM %s WHERE %s",
		d.gone(), change.Delete, loadedAt, change.Insert, change.Update, values, sides, differs))
	if scope := d.scope(); err == nil && scope != "" {
		err = d.write(ctx, fmt.Sprintf("SELECT %d, %s FROM %s WHERE %s AND NOT %s", change.Delete, d.list("t.", d.live), d.current(), scope, d.has(d.Rows, d.key)))
	}
	return err
}

// scope is the condition for the rows t that the source no longer has unless they were read, or blank for none.
func (d *differ) scope() string {
	switch {
	case d.OnlyAdd:
		return ""
	case d.Present != nil:
		return "NOT " + d.has(d.Present, d.key)
	case d.Parents != nil:
		return d.has(d.Parents, sharedColumns(d.Parents))
	case d.Whole:
		return "TRUE"
	case d.Within == nil:
		return ""
	}
	column := d.layout.columns[d.layout.shape.Index(d.Within.Column.Name)]
	term := ranges.Term{Ordered: "t." + d.d.Quote(column.Name), Constant: func(value string) string {
		if column.Type.Kind == change.Text {
			return d.d.Literal(value)
		}
		v := change.Vector{Type: column.Type}
		v.AddText([]byte(value))
		return d.d.Constant(&v, 0)
	}}
	if column.Type.Kind == change.Text {
		term.Ordered += d.d.Bytewise
	}
	return term.Condition(*d.Within)
}

func sharedColumns(c sink.Copy) []change.Column {
	s := shadowOf(c)
	return s.pick(s.live())
}

// countMissed counts the source's rows that were not read now, and that the table lacks or has otherwise.
func (d *differ) countMissed(ctx context.Context) (int64, error) {
	present, columns := d.table(shadowOf(d.Present).relation), sharedColumns(d.Present)
	return d.word(ctx, "SELECT count(*) FROM (SELECT s.* FROM %s s WHERE NOT %s) t WHERE NOT %s",
		present, d.hasMatch(d.current(), "t.", "s.", d.key, columns), d.has(d.Rows, d.key))
}

// countClashes counts the rows that were read, and that the table has with other values.
func (d *differ) countClashes(ctx context.Context) (int64, error) {
	columns := d.layout.pick(slices.DeleteFunc(d.layout.live(), func(i int) bool {
		return d.layout.shape.Columns[i].Late || d.layout.shape.Columns[i].Respelled
	}))
	return d.word(ctx, "SELECT count(*) FROM %s s JOIN %s ON %s WHERE NOT %s AND NOT (%s)",
		d.table(d.read.relation), d.current(), d.sameKey(d.layout, d.key), d.gone(), d.sameValues(columns, columns))
}

// writeMultiset numbers equal rows on both sides, so that only their surplus differs.
func (d *differ) writeMultiset(ctx context.Context) error {
	read := fmt.Sprintf("(SELECT * FROM %s s WHERE NOT %s)", d.table(d.read.relation), d.gone())
	if d.Unseen {
		return d.write(ctx, fmt.Sprintf("SELECT %d, %s FROM %s s", change.Insert, d.list("s.", d.live), read))
	}
	// A row that is only added to never gets its later columns, so those cannot tell it.
	compared := d.layout.pick(slices.DeleteFunc(d.layout.live(), func(i int) bool { return d.OnlyAdd && d.layout.shape.Columns[i].Late }))
	numbered := func(from, prefix, order string) string {
		return fmt.Sprintf("(SELECT %s, row_number() OVER (PARTITION BY %s ORDER BY %s) AS %s FROM %s)", d.list(prefix, d.live), d.apart(prefix, compared), order, rank, from)
	}
	surplus := func(op change.Op, of, over string) error {
		return d.write(ctx, fmt.Sprintf("SELECT %d, %s FROM %s s WHERE NOT %s",
			op, d.list("s.", d.live), of, d.hasMatch(over+" t", "t.", "s.", columnsOf(countType, d.d.Usual(rank)), compared)))
	}
	held, given := d.current(), numbered(read+" s", "s.", loadedAt)
	if len(compared) < len(d.live) { // those that the table has in all columns come first
		known := d.hasMatch(held, "t.", "s.", nil, d.live)
		given = numbered(fmt.Sprintf("(SELECT s.*, 0 AS %[1]s FROM %[2]s s WHERE %[3]s UNION ALL SELECT s.*, 1 FROM %[2]s s WHERE NOT %[3]s) s",
			scratch+"new", read, known), "s.", scratch+"new")
	}
	if d.OnlyAdd || !d.Whole {
		held += " WHERE " + d.hasMatch(read+" s", "s.", "t.", nil, compared)
	}
	held = numbered(held, "t.", loadedAt)
	if err := surplus(change.Insert, given, held); err != nil || d.OnlyAdd || !d.Whole {
		return err
	}
	return surplus(change.Delete, held, given)
}

// write passes on a query's rows: an operation, the live columns, and perhaps those before an update.
func (d *differ) write(ctx context.Context, query string) error {
	_, err := d.conn.Query(ctx, query, func(_ []change.Column, rows change.Rows) error {
		width := len(d.live)
		operations, values := rows[0].Convert(countType), d.aligned(rows[1:1+width])
		former, batch := d.aligned(rows[1+width:]), change.NewBatch(d.target.Source.Name, slices.Clone(d.layout.columns[:len(values)]), nil)
		for i := range rows.Len() {
			c := change.Change{Origin: d.origin, Op: change.Op(operations.Words[i]), Old: int32(batch.Before.Len())}
			switch {
			case c.Op == change.Delete:
				addImage(batch.Before, values, i)
				batch.After.AddState(change.Unchanged)
			case c.Op == change.Update && former != nil:
				addImage(batch.Before, former, i)
				addImage(batch.After, values, i)
			default:
				c.Old = change.NoImage
				addImage(batch.After, values, i)
			}
			batch.Changes = append(batch.Changes, c)
			d.origin.Seq++
		}
		return d.writer.Write(ctx, d.target, batch)
	})
	return err
}

// aligned has a vector for each of the table's columns, and nil for a dropped one.
func (d *differ) aligned(live change.Rows) (all []*change.Vector) {
	if len(live) == 0 {
		return nil
	}
	all = make([]*change.Vector, len(d.layout.shape.Columns))
	for i, column := range d.layout.live() {
		all[column] = new(live[i].Convert(d.live[i].Type))
	}
	return all
}

func addImage(rows change.Rows, from []*change.Vector, i int) {
	for column, v := range from {
		if v == nil {
			rows[column].AddState(change.Unchanged)
		} else {
			rows[column].AddFrom(v, i)
		}
	}
}

package merge

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// Temporary tables, which live for one merge.
var (
	keysStage       = change.Name{Table: "_mr_keys"}
	incompleteStage = change.Name{Table: "_mr_incomplete"}
	completedStage  = change.Name{Table: "_mr_completed"}
)

// merger applies one run of changes to one table, in three steps: complete
// the rows that lack fields, retire the target's rows with the changed keys,
// and append the new ones. Deleting and appending suits column stores better
// than updating, and is the same for every write mode.
type merger struct {
	*writer
	*reducer
	target *sink.Table
	// times has, for a history, when each version began.
	times []int64
}

func (w *writer) apply(ctx context.Context, t *sink.Table, l layout, batches []*change.Batch) error {
	if len(l.key) == 0 && l.shape.Write == sink.Mirror {
		return w.applyMultiset(ctx, t, l, batches)
	}
	m := &merger{writer: w, reducer: reduce(l, batches), target: t}
	if err := m.timeVersions(ctx); err != nil {
		return err
	}
	var whole, incomplete []int32
	for i := range m.versions {
		v := &m.versions[i]
		if !m.survives(v) {
			continue
		}
		t.Counts.Committed++
		switch {
		case v.gone && (l.shape.Write == sink.Mirror || l.shape.Write == sink.History):
		case v.incomplete():
			incomplete = append(incomplete, int32(i))
		default:
			whole = append(whole, int32(i))
		}
	}
	if len(incomplete) > 0 {
		if err := m.complete(ctx, incomplete); err != nil {
			return err
		}
	}
	if err := m.retire(ctx, len(incomplete) > 0); err != nil {
		return err
	}
	if err := w.load(ctx, l.relation, whole, m.addRow); err != nil {
		return err
	}
	if m.doubt != "" {
		t.MarkStale(m.doubt)
	}
	if len(incomplete) == 0 {
		return nil
	}
	if err := w.exec(ctx, "INSERT INTO %s (%s) SELECT %s FROM %s", w.table(l.relation), w.list("", l.columns),
		w.list("", numbered("c", l.columns)), w.d.Table(completedStage)); err != nil {
		return err
	}
	return w.drop(ctx, completedStage)
}

// survives reports whether the write mode keeps a version.
func (m *merger) survives(v *version) bool {
	switch m.shape.Write {
	case sink.Log:
		return true
	case sink.History: // no reader of the source saw a transaction's inner versions
		return v.next == 0 || m.versions[v.next].change().Tx.Order != v.change().Tx.Order
	default:
		return v.next == 0
	}
}

// addRow appends a version with its marks.
func (m *merger) addRow(rows change.Rows, i int32) {
	v, width := &m.versions[i], len(m.shape.Columns)
	for column := range width {
		v.field(column).copyTo(&rows[column], column)
	}
	marks := rowMarks{loadedAt: m.now, deleted: v.gone}
	switch m.shape.Write {
	case sink.History:
		marks.order, marks.at = orderText(v.change().Tx.Order, changeRank), m.times[i]
		if v.next != 0 {
			marks.until = m.times[v.next]
		}
	case sink.Log:
		marks.describe(m.shape, v.batch, v.index)
	default:
	}
	marks.addTo(rows[width:], m.shape.Write)
}

// complete fills the fields that the log left out from the target's rows, into
// completedStage. A row that needs them and finds none is left out.
func (m *merger) complete(ctx context.Context, incomplete []int32) error {
	values, origin := numbered("c", m.columns), numbered("o", m.pick(m.key))
	missing := m.missingColumns(incomplete)
	flags := []string{"needy", "gone"}
	selected := make([]string, len(values))
	for i, c := range values {
		selected[i] = "s." + c.Name
	}
	for _, column := range missing {
		flag := "m" + strconv.Itoa(column)
		flags = append(flags, flag)
		selected[column] = fmt.Sprintf("CASE WHEN s.%s THEN t.%s ELSE %s END", flag, m.d.Quote(m.columns[column].Name), selected[column])
	}
	stage := relation{incompleteStage, slices.Concat(values, origin, columnsOf(boolType, flags...))}
	var present int64
	err := m.stage(ctx, stage, incomplete, func(rows change.Rows, i int32) {
		v := &m.versions[i]
		m.addRow(rows, i)
		rows = rows[len(values):]
		for k, column := range m.key {
			v.patch.origin[k].copyTo(&rows[k], column)
		}
		rows = rows[len(origin):]
		rows[0].AddBool(m.shape.Write != sink.Log && (v.gone || m.lacksLiveField(v)))
		rows[1].AddBool(v.gone)
		for k, column := range missing {
			rows[2+k].AddBool(v.field(column).rows == nil)
		}
		if !v.gone {
			present++
		}
	})
	if err != nil {
		return err
	}
	list := join(selected, ", ", func(i int, expression string) string { return expression + " AS " + values[i].Name })
	if err := m.exec(ctx, "CREATE TEMPORARY TABLE %s AS SELECT %s, s.gone FROM %s s LEFT JOIN %s t ON %s WHERE t.%s IS NOT NULL OR NOT s.needy",
		m.d.Table(completedStage), list, m.table(stage), m.currentRows(origin), m.sameKey(m.layout, origin), loadedAt); err != nil {
		return err
	}
	found, err := m.word(ctx, "SELECT count(*) FROM %s WHERE NOT gone", m.d.Table(completedStage))
	if err != nil {
		return err
	}
	if found != present {
		m.doubt = missingRow
	}
	return m.drop(ctx, incompleteStage)
}

func (m *merger) missingColumns(incomplete []int32) []int {
	var missing []int
	for column := range m.shape.Columns {
		if slices.ContainsFunc(incomplete, func(i int32) bool { return m.versions[i].field(column).rows == nil }) {
			missing = append(missing, column)
		}
	}
	return missing
}

// currentRows is a subquery with at most one row for each key in incompleteStage.
func (m *merger) currentRows(origin []change.Column) string {
	staged := fmt.Sprintf("EXISTS (SELECT 1 FROM %s s WHERE %s)", m.d.Table(incompleteStage), m.sameKey(m.layout, origin))
	if m.shape.Write != sink.Log {
		return fmt.Sprintf("(SELECT * FROM %s t WHERE %s AND %s)", m.table(m.relation), m.current(), staged)
	}
	return fmt.Sprintf("(SELECT * FROM (SELECT t.*, row_number() OVER (PARTITION BY %s ORDER BY t.%s DESC) AS _mr_rank FROM %s t WHERE %s) ranked WHERE _mr_rank = 1)",
		m.list("t.", m.pick(m.key)), order, m.table(m.relation), staged)
}

// retire deletes the target's rows with the changed keys, or ends their validity.
func (m *merger) retire(ctx context.Context, completed bool) error {
	if m.shape.Write == sink.Log || len(m.versions) == 0 {
		return nil
	}
	history := m.shape.Write == sink.History
	var changed []int32
	for i := range m.versions {
		// An incomplete row replaces its predecessor only if it was completed.
		if v := &m.versions[i]; history && v.first || !history && v.next == 0 && !v.incomplete() {
			changed = append(changed, int32(i))
		}
	}
	key := numbered("k", m.pick(m.key))
	stage := relation{keysStage, key}
	if history {
		stage.columns = slices.Concat(key, columnsOf(instantType, "ended"), columnsOf(textType, "ender"))
	}
	err := m.stage(ctx, stage, changed, func(rows change.Rows, i int32) {
		v := &m.versions[i]
		for k, column := range m.key {
			v.field(column).copyTo(&rows[k], column)
		}
		if history {
			rows[len(key)].AddWord(m.times[i])
			rows[len(key)+1].AddString(orderText(v.change().Tx.Order, changeRank))
		}
	})
	if err != nil {
		return err
	}
	target, keys, match := m.table(m.relation), m.table(stage), m.sameKey(m.layout, key)
	var statements []string
	if history {
		match += " AND " + m.current()
		statements = []string{
			// The earlier part of a large transaction may be in the table already.
			fmt.Sprintf("DELETE FROM %s t USING %s s WHERE %s AND t.%s = s.ender", target, keys, match, order),
			fmt.Sprintf("UPDATE %s t SET %s = s.ended, %s = %s FROM %s s WHERE %s", target, validTo, loadedAt, m.instant(m.now), keys, match),
		}
	} else {
		if completed {
			list := join(m.key, ", ", func(_, column int) string { return "c" + strconv.Itoa(column) })
			statements = append(statements, fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s", keys, list, m.d.Table(completedStage)))
		}
		statements = append(statements, fmt.Sprintf("DELETE FROM %s t USING %s s WHERE %s", target, keys, match))
	}
	if err := m.execAll(ctx, statements...); err != nil {
		return err
	}
	return m.drop(ctx, keysStage)
}

// timeVersions dates a history's versions by their commits.
func (m *merger) timeVersions(ctx context.Context) error {
	if m.shape.Write != sink.History {
		return nil
	}
	m.times = make([]int64, len(m.versions))
	for i := range m.versions {
		var err error
		if m.times[i], err = m.tick(ctx, m.target, m.versions[i].change().Tx); err != nil {
			return err
		}
	}
	return nil
}

// tick returns a commit's time, or the table's latest if that is later: clocks
// are no order, and a version must not end before it begins.
func (w *writer) tick(ctx context.Context, t *sink.Table, tx *change.Tx) (int64, error) {
	clock, known := w.clocks[t]
	if !known {
		var err error
		if clock, err = w.word(ctx, "SELECT max(coalesce(%s, %s)) FROM %s", validTo, validFrom, w.d.Table(t.Target)); err != nil {
			return 0, err
		}
	}
	clock = max(clock, tx.Time.UnixMicro())
	w.clocks[t] = clock
	return clock, nil
}

// stage creates a temporary table and loads it.
func (db session) stage(ctx context.Context, r relation, items []int32, add func(change.Rows, int32)) error {
	if err := db.create(ctx, r); err != nil {
		return err
	}
	return db.load(ctx, r, items, add)
}

// load appends what add makes of each item, a few thousand rows at a time.
func (db session) load(ctx context.Context, r relation, items []int32, add func(change.Rows, int32)) error {
	const sliceRows, sliceBytes, measureEvery = 8192, 4 << 20, 16
	if len(items) == 0 {
		return nil
	}
	loader, err := db.conn.Load(ctx, r.name, r.columns)
	if err != nil {
		return err
	}
	rows := change.NewRows(r.columns)
	for n, item := range items {
		add(rows, item)
		if n == len(items)-1 || rows.Len() >= sliceRows || n%measureEvery == 0 && rows.Size() >= sliceBytes {
			if err := loader.Write(rows); err != nil {
				_ = loader.Close() // the write's error is the cause
				return err
			}
			rows.Reset()
		}
	}
	return loader.Close()
}

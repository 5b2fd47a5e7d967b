package sinktest

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

var plainNames = []string{"id", "n", "doc"}

// view returns a view for the caller to close.
func (f *fixture) view() sink.View {
	f.Helper()
	viewer, ok := f.sink.(sink.Viewer)
	f.require(ok, "the sink cannot be read back")
	view, err := viewer.View(f.Context(), syncName)
	f.must(err)
	return view
}

func (f *fixture) expectViewed(view sink.View, t *sink.Table, columns []string, want ...string) {
	f.Helper()
	var got []string
	f.must(view.Read(f.Context(), t, columns, func(rows change.Rows) error {
		for i := range rows.Len() {
			fields := make([]string, len(rows))
			for c := range rows {
				if rows[c].Type != t.Columns[t.Index(columns[c])].Type {
					return errors.New("column " + columns[c] + " came as " + rows[c].Type.String())
				}
				if fields[c] = rows[c].Text(i); rows[c].States[i] == change.Null {
					fields[c] = Null
				}
			}
			got = append(got, strings.Join(fields, "|"))
		}
		return nil
	}))
	slices.Sort(got)
	slices.Sort(want)
	f.require(slices.Equal(got, want), "view of %s:\n got %q\nwant %q", t.Target, got, want)
}

func viewIsOneCommit(f *fixture) {
	f.state.Checkpoint = "first"
	changed, copied := f.create("changed", plain(sink.Mirror), row("1", "1", "a")), f.create("copied", plain(sink.Mirror), row("1", "1", "a"))
	view := f.view()
	defer view.Close()
	f.state.Checkpoint = "second"
	f.write(changed, change.Update, nil, row("1", "2", "b"))
	f.recopy(copied, copied.Shape, row("2", "2", "b"))
	f.require(view.State().Checkpoint == "first", "the view is at %q", view.State().Checkpoint)
	for _, t := range view.State().Tables {
		f.expectViewed(view, t, plainNames, "1|1|a")
	}

	rows := change.NewRows(sourceColumns(changed.Columns))
	addRow(rows, row("1", "NaN", "bad \xff"))
	blanked := f.sink.(sink.Viewer).Blank(rows)
	f.require(blanked == 2 && rows[0].States[0] == change.Value && rows[1].States[0] == change.Null, "Blank counted %d and left %v", blanked, rows)
}

// viewOfMovedKeys takes a log's row through keys of every kind.
func viewOfMovedKeys(f *fixture) {
	const name = `$a/"~b'`
	for kind, texts := range samples {
		if kind == change.JSON {
			continue // no source has such a key
		}
		// Warehouses take these for equal to another sample.
		texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "-0" || text == "30 days" || text == "720:00:00" })
		shape := sink.Shape{Write: sink.Log, Key: []string{name}, Columns: []sink.Column{column(name, sampleType(kind))}}
		t := f.create(kind.String(), shape, row(texts[0]))
		for i, text := range texts {
			next := texts[(i+1)%len(texts)]
			f.write(t, change.Update, row(text), row(next))
			f.commit()
			view := f.view()
			f.expectViewed(view, t, shape.Key, next)
			f.must(view.Close())
		}
	}
}

// damagedTables drops things by hand, under a writer and between two.
func damagedTables(f *fixture) {
	sound := f.create("sound", plain(sink.Mirror), row("1", "1", "a"))
	lastMark := map[sink.WriteMode]string{sink.Mirror: "_mr_loaded_at", sink.SoftDelete: "_mr_deleted", sink.History: "_mr_valid_to", sink.Log: "_mr_order"}
	for _, mode := range allModes {
		for i, lost := range []string{"", "doc", "id", lastMark[mode], "", "doc"} {
			t := f.create(string(mode[:3])+strconv.Itoa(i), plain(mode), row("1", "1", "a"), row("2", "2", "b"))
			if lost == "" {
				f.target.Exec("DROP TABLE " + t.Target.String())
			} else {
				f.target.Exec("ALTER TABLE " + t.Target.String() + " DROP COLUMN " + lost)
			}
			view := f.view()
			err := view.Read(f.Context(), t, plainNames, func(change.Rows) error { return nil })
			f.require(errors.As(err, new(*sink.TableError)), "reading %s without %q gives %v", t.Target, lost, err)
			f.expectViewed(view, sound, plainNames, "1|1|a")
			f.must(view.Close())
			shape := t.Shape
			if i > 3 {
				f.reopen()
				t = f.state.Tables[slices.IndexFunc(f.state.Tables, func(other *sink.Table) bool { return other.Target == t.Target })]
				f.require(t.Status == sink.Stale, "%s without %q is %s", t.Target, lost, t.Status)
			}
			f.begin()
			f.recopy(t, shape, row("1", "1", "a"), row("3", "3", "c"))
			view = f.view()
			f.expectViewed(view, t, plainNames, "1|1|a", "3|3|c")
			f.must(view.Close())
		}
	}

	t := f.create("kept", plain(sink.Mirror), row("1", "1", "a"))
	f.must(f.writer.Reshape(f.Context(), t, dropping(t, "doc")))
	f.commit()
	f.target.Exec("ALTER TABLE replica.kept DROP COLUMN doc")
	f.reopen()
	t = f.state.Tables[slices.IndexFunc(f.state.Tables, func(other *sink.Table) bool { return other.Target == t.Target })]
	f.require(t.Status == sink.Live && t.Index("doc") < 0, "without a column that the source lacks too, the table is %+v", t)
}

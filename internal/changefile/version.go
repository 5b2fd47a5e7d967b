package changefile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/sink"
)

// version is a table's next shape with its layout.
type version struct {
	// shape has the columns' names in Avro as their Targets.
	shape  sink.Shape
	layout *record.Layout
	// columns is as in table.
	columns int
	isNew   bool
}

// nextVersion gives columns ids of the lake's own, which outlast a table that the source replaces.
func (w *writer) nextVersion(t table, shape sink.Shape) version {
	last := cmp.Or(t.Layout, new(record.Layout))
	v := version{shape: shape, columns: t.Columns, layout: &record.Layout{
		Format: record.Format, Connector: record.Connector(w.settings.From.Scheme), Name: w.qualified(t.Name), Version: last.Version, Key: shape.Key,
	}}
	v.shape.Columns = slices.Clone(shape.Columns)
	ids, earlier := make([]int, len(shape.Columns)), slices.Concat(last.Fields, last.Dropped)
	for _, same := range []func(sink.Column, record.Field) bool{
		func(c sink.Column, f record.Field) bool { return f.Avro == cmp.Or(c.Former, c.Target) },
		func(c sink.Column, f record.Field) bool { return f.Name == c.Name },
	} {
		for i, c := range shape.Columns {
			if at := slices.IndexFunc(earlier, func(f record.Field) bool { return same(c, f) }); ids[i] == 0 && at >= 0 {
				ids[i] = earlier[at].ID
				earlier = slices.Delete(earlier, at, at+1)
			}
		}
	}
	nameColumns(v.shape.Columns)
	for i, c := range v.shape.Columns {
		if c.ID = ids[i]; c.ID == 0 {
			v.columns++
			c.ID = v.columns
		}
		if f := (record.Field{Column: c.Column, Avro: c.Target}); c.Dropped {
			v.layout.Dropped = append(v.layout.Dropped, f)
		} else {
			v.layout.Fields = append(v.layout.Fields, f)
		}
	}
	if len(v.layout.Key) == 0 {
		v.layout.Key = nil // as it reads back
	}
	if v.isNew = !reflect.DeepEqual(v.layout, last); v.isNew {
		v.layout.Version++
	}
	return v
}

// nameColumns serves first those whose names Avro takes as they are.
func nameColumns(columns []sink.Column) {
	taken := map[string]bool{}
	for _, c := range columns {
		taken[strings.ToUpper(c.Target)] = true
	}
	for _, fitFirst := range []bool{true, false} {
		for i := range columns {
			c := &columns[i]
			if c.Former = ""; c.Target == "" && (!fitFirst || record.FreeName(c.Name, map[string]bool{}) == c.Name) {
				c.Target = record.FreeName(c.Name, taken)
			}
		}
	}
}

package sinktest

import (
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

// wider has the next type for a column of whole numbers. All print them alike.
var wider = map[change.Kind]change.Type{
	change.Int32: {Kind: change.Int64}, change.Int64: {Kind: change.Decimal, Precision: 30}, change.Decimal: textType, change.Text: textType,
}

// revised returns the table's shape after one random piece of DDL, or none.
func (h *history) revised() sink.Shape {
	shape := h.table.Shape
	shape.Columns, shape.Key = slices.Clone(shape.Columns), slices.Clone(shape.Key)
	live := h.model.live
	i, j := live[h.IntN(len(live))], live[h.IntN(len(live))]
	c, other := &shape.Columns[i], &shape.Columns[j]
	rename := func(c *sink.Column, name string) { c.Name, c.Former, c.Target = name, c.Target, "" }
	switch h.IntN(6) {
	case 0:
		// New columns hold text and numbers in turn, as mutate expects.
		added := column("c"+strconv.Itoa(len(shape.Columns)), []change.Type{textType, intType}[len(shape.Columns)%2])
		if h.IntN(3) > 0 {
			added.Fill = new("5")
		}
		shape.Columns = append(shape.Columns, added)
	case 1:
		c.Dropped = !h.isKey(i) && len(live) > 2
	case 2:
		c.Type = wider[c.Type.Kind]
	case 3:
		rename(c, c.Name+"x")
	case 4:
		if name := c.Name; i != j {
			rename(c, other.Name)
			rename(other, name)
		}
	}
	for k := range shape.Key {
		shape.Key[k] = shape.Columns[h.model.key[k]].Name
	}
	return shape
}

// adopt gives the source and the model a shape.
func (h *history) adopt(shape sink.Shape, inPlace bool) {
	h.Logf("shape %+v, in place: %t", shape, inPlace)
	if !h.chosenKey {
		h.table.Source.Key = shape.Key
	}
	h.model.live = nil
	for i, c := range shape.Columns {
		if !c.Dropped {
			h.model.live = append(h.model.live, i)
		}
		if i < len(h.table.Columns) || c.Fill == nil {
			continue
		}
		for _, v := range h.source {
			v[i] = *c.Fill
		}
		for _, r := range h.model.rows {
			if inPlace {
				r.values[i] = *c.Fill
			}
		}
	}
	if !h.keyed {
		h.model.key = h.model.live
	}
}

func (h *history) reshape() {
	h.send()
	shape := h.revised()
	h.adopt(shape, true)
	h.must(h.writer.Reshape(h.Context(), h.table, shape))
}

// copyAs copies the table, after changes of which the sink heard nothing.
func (h *history) copyAs(shape sink.Shape) {
	h.begin()
	h.adopt(shape, false)
	for range h.IntN(8) {
		h.mutate()
	}
	var rows [][]string
	for _, v := range h.source {
		rows = append(rows, h.liveFields(v))
	}
	h.Logf("copy %q", rows)
	h.model.recopy(h.source, !h.table.Published)
	h.recopy(h.table, shape, rows...)
	h.check()
}

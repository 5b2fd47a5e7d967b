package warehousetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/warehouse"
)

func decimal(precision, scale int) change.Type {
	return change.Type{Kind: change.Decimal, Precision: precision, Scale: scale}
}

// extremes are values at the edges of each kind, in their one text form.
var extremes = []struct {
	typ   change.Type
	texts []string
}{
	{change.Type{Kind: change.Text}, []string{"", "a", "twelve bytes", "thirteen byte", "O'Brien \\ \"q\"\n", "é😀", strings.Repeat("long ", 500)}},
	{change.Type{Kind: change.JSON}, []string{"null", `{"a": 1.10, "a": [12345678901234567890123]}`}},
	{change.Type{Kind: change.Bytes}, []string{`\x`, `\x00`, `\xff00fe5c27000102030405060708090a`}},
	{change.Type{Kind: change.Bool}, []string{"true", "false"}},
	{change.Type{Kind: change.Int16}, []string{"-32768", "0", "32767"}},
	{change.Type{Kind: change.Int32}, []string{"-2147483648", "2147483647"}},
	{change.Type{Kind: change.Int64}, []string{"-9223372036854775808", "9223372036854775807"}},
	{change.Type{Kind: change.Float32}, []string{"0.1", "-0", "3.4028235e+38", "1e-45", "NaN", "-Infinity"}},
	{change.Type{Kind: change.Float64}, []string{"0.1", "-0", "1.7976931348623157e+308", "5e-324", "NaN", "Infinity"}},
	{decimal(4, 2), []string{"-99.99", "0.01", "99.99"}},
	{decimal(5, 0), []string{"-99999", "99999"}},
	{decimal(9, 9), []string{"-0.999999999", "0.000000001"}},
	{decimal(10, 0), []string{"-9999999999", "9999999999"}},
	{decimal(18, 4), []string{"-99999999999999.9999", "99999999999999.9999"}},
	{decimal(19, 0), []string{"-9999999999999999999", "-1", "9999999999999999999"}},
	{decimal(38, 10), []string{"-9999999999999999999999999999.9999999999", "9999999999999999999999999999.9999999999"}},
	{change.Type{Kind: change.Date}, []string{"0001-01-01", "1969-12-31", "5874897-12-31", "infinity", "-infinity"}},
	{change.Type{Kind: change.Time}, []string{"00:00:00", "23:59:59.999999", "24:00:00"}},
	{change.Type{Kind: change.Timestamp}, []string{"0001-01-01 00:00:00", "1969-12-31 23:59:59.999999", "294246-12-31 23:59:59.999999", "infinity", "-infinity"}},
	{change.Type{Kind: change.TimestampTZ}, []string{"1582-10-10 00:00:00+00", "2024-03-31 01:30:00.5+00", "infinity", "-infinity"}},
	{change.Type{Kind: change.Interval}, []string{"00:00:00", "1 year 2 mons -3 days +04:05:06.000007", "-178000000 years"}},
	{change.Type{Kind: change.UUID}, []string{"00000000-0000-0000-0000-000000000000", "7fffffff-0123-4567-89ab-cdef01234567", "ffffffff-ffff-ffff-ffff-ffffffffffff"}},
}

// testValues loads each kind's extremes among NULLs, over several chunks, and
// reads them back.
func testValues(t *testing.T, w warehouse.Warehouse) {
	const count = 5000
	conn, d := Connect(t, w), w.Dialect()
	for _, kind := range extremes {
		t.Run(kind.typ.String(), func(t *testing.T) {
			columns := []change.Column{idColumn, {Name: `the "value"`, Type: kind.typ}}
			table := createTable(t, w, conn, d.DefaultSchema, columns)
			rows := change.NewRows(columns)
			var want []string
			for i := range count {
				rows[0].AddWord(int64(i))
				if n := i % (len(kind.texts) + 2); n < len(kind.texts) {
					rows[1].AddText([]byte(kind.texts[n]))
					want = append(want, kind.texts[n])
				} else {
					rows[1].AddState([]change.State{change.Null, change.Unchanged}[n-len(kind.texts)])
					want = append(want, Null)
				}
			}
			must(t, warehouse.Load(t.Context(), conn, table, columns, rows))

			value, from := d.Quote(columns[1].Name), " FROM "+d.Table(table)
			result, got := Column(t, conn, "SELECT "+value+from+" ORDER BY id")
			if result.Name != columns[1].Name || result.Type.Plain() != kind.typ || result.Type.Native == "" {
				t.Errorf("column is %+v, want %+v", result, columns[1])
			}
			if !slices.Equal(got, want) {
				t.Errorf("read %d values that start %.60q, want %.60q", len(got), got[:min(len(got), 9)], want[:9])
			}
			if k := kind.typ.Kind; k == change.Bytes || k == change.Interval || k == change.JSON {
				return // warehouses spell or compare these in their own ways
			}
			// The warehouse's own parser catches a mistake that loading and
			// reading would both make.
			for i, text := range kind.texts {
				_, first := Column(t, conn, "SELECT min(id)"+from+" WHERE "+value+" = "+d.Constant(&rows[1], i))
				if first[0] != rows[0].Text(i) {
					t.Errorf("the constant %.60q is first in row %s, want %d", text, first[0], i)
				}
			}
		})
	}
}

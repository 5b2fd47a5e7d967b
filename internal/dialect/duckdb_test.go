package dialect

import (
	"slices"
	"testing"

	"github.com/millrace/millrace/internal/change"
)

func TestDuckDBText(t *testing.T) {
	constant := func(kind change.Kind, text string) string {
		v := &change.Vector{Type: change.Type{Kind: kind}}
		v.AddText([]byte(text))
		return DuckDB.Constant(v, 0)
	}
	for _, c := range [][2]string{
		{DuckDB.Table(change.Name{Schema: "a.b", Table: `x"y`}), `"a.b"."x""y"`},
		{DuckDB.Table(change.Name{Schema: "Temp", Table: "t"}), `"millrace_db"."Temp"."t"`},
		{DuckDB.Literal("it's\x00"), `('it''s' || chr(0) || '')`},
		{DuckDB.Fold("ÉtÉ ID"), "ÉtÉ id"},
		{constant(change.Bytes, `\x00ff`), `CAST('\x00\xff' AS BLOB)`},
		{constant(change.Timestamp, "0044-03-15 01:02:03 BC"), `CAST('0044-03-15 (BC) 01:02:03' AS TIMESTAMP)`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestCharacterSplitBetweenRowsIsUnfit(t *testing.T) {
	v := &change.Vector{}
	for _, text := range []string{"é", "\xc3", "\xa9", ""} {
		v.AddString(text)
	}
	var rows []int
	DuckDB.Unfit(v, func(row int, _ string) { rows = append(rows, row) })
	if !slices.Equal(rows, []int{1, 2}) {
		t.Errorf("rows %v are unfit, want 1 and 2", rows)
	}
}

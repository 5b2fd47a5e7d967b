package rowfilter

import (
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
)

// sample is one row with a column of each sort.
func sample() ([]change.Column, Row) {
	var (
		columns []change.Column
		rows    change.Rows
	)
	add := func(name string, t change.Type, text string, state change.State) {
		v := change.Vector{Type: t}
		if state == change.Value {
			v.AddText([]byte(text))
		} else {
			v.AddState(state)
		}
		columns, rows = append(columns, change.Column{Name: name, Type: t}), append(rows, v)
	}
	integer := change.Type{Kind: change.Int32}
	add("n", integer, "5", change.Value)
	add("wide", change.Type{Kind: change.Decimal, Precision: 30, Scale: 2}, "-1.50", change.Value)
	add("bare", change.Type{Kind: change.Text, Native: "numeric"}, "10.0", change.Value)
	add("Odd name", change.Type{}, "it's 100%", change.Value)
	add("ok", change.Type{Kind: change.Bool}, "t", change.Value)
	add("at", change.Type{Kind: change.TimestampTZ}, "2024-01-01 00:00:00+00", change.Value)
	add("nan", change.Type{Kind: change.Decimal, Precision: 4}, "NaN", change.Value)
	add("none", integer, "", change.Null)
	add("unsent", integer, "", change.Unchanged)
	return columns, func(column int) (*change.Vector, int) { return &rows[column], 0 }
}

func TestVerdicts(t *testing.T) {
	columns, row := sample()
	for text, want := range map[string]Verdict{
		"n = 5": Yes, "n<>5": No, "4 < n": Yes, "n > 4.5": Yes, "n < 99999999999": Yes, "n between 5 and 6": Yes, "n NOT IN (1, 5)": No,
		"wide < 0": Yes, "wide = -1.5": Yes, "wide > -1.501": Yes, "bare > 9": Yes, "bare = '10'": Yes, "bare > n": Yes,
		`"Odd name" = 'it''s 100%'`: Yes, `"Odd name" LIKE 'it_s %\%'`: Yes, `"Odd name" LIKE 'IT%'`: No,
		"ok": Yes, "NOT ok": No, "ok = FALSE": No, "at = '2024-01-01 02:00:00+02'": Yes, "at < '2024-01-02'": Yes,
		"n = 1 AND ok OR ok": Yes, "n = 1 AND (ok OR ok)": No, "NOT n = 1 AND n = 2": No,
		"none = 1": Null, "NOT none = 1": Null, "none IS NULL": Yes, "none = 1 OR ok": Yes, "nan > 0": Null, "nan IS NOT NULL": Yes,
		"unsent = 1": Unknown, "unsent IS NULL": Unknown, "unsent = 1 OR ok": Yes, "unsent = 1 AND NOT ok": No, "unsent = 1 OR none = 1": Unknown,
	} {
		filter, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if test, err := filter.Bind(columns); err != nil || test(row) != want {
			t.Errorf("%s: want verdict %d (error: %v)", text, want, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	columns, _ := sample()
	for text, want := range map[string]string{
		"": "ends too soon", "n >": "ends too soon", "(ok": "ends too soon", "n = 'a": "unexpected '", "n + 1 = 2": "unexpected +", "ok; DROP": "unexpected ;",
		"n IN ()": "unexpected )", "n = NULL": "write IS NULL", "1 = 1": "names no column", "N = 1": `did you mean "n"`,
		"at > 'soon'": "no timestamptz", "n = at": "compares column n", strings.Repeat("(", 500): "too deeply",
	} {
		filter, err := Parse(text)
		if err == nil {
			_, err = filter.Bind(columns)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzFilterNeverPanics(f *testing.F) {
	f.Add(`n NOT BETWEEN 1 AND 2 OR "Odd name" LIKE '\%_' AND (bare IN (1, .5) OR none IS NULL)`)
	columns, row := sample()
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := Parse(text)
		if err != nil {
			return
		}
		if test, err := filter.Bind(columns); err == nil && test(row) > Unknown {
			t.Errorf("%s has no verdict", text)
		}
	})
}

package flatten_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/flatten"
	"github.com/millrace/millrace/internal/source"
)

var id = []string{"id"}

func survey(t *testing.T, options flatten.Options, records ...string) *flatten.Survey {
	t.Helper()
	s := flatten.NewSurvey(change.Name{Table: "t"}, options)
	for _, record := range records {
		if err := s.Add(record); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// show prints each table as a line of columns and a line for each row.
func show(t *testing.T, l *flatten.Layout, records ...string) string {
	t.Helper()
	var out strings.Builder
	for _, table := range l.Tables {
		out.WriteString("\n" + table.Name.Table + ":")
		for _, c := range table.Columns {
			fmt.Fprintf(&out, " %s/%s", c.Name, c.Type)
		}
		f := l.Flattener(table)
		for _, record := range records {
			if err := f.Add(record); err != nil {
				t.Fatal(err)
			}
		}
		for row := range f.Rows.Len() {
			out.WriteString("\n")
			for _, v := range f.Rows {
				out.WriteString(map[change.State]string{change.Value: v.Text(row), change.Null: "~", change.Outlier: "OUTLIER"}[v.States[row]] + "|")
			}
		}
	}
	return out.String()
}

func TestShapes(t *testing.T) {
	for name, c := range map[string]struct {
		options flatten.Options
		key     []string
		records []string
		want    string
	}{
		"children": {key: id, records: []string{
			`{"id":1,"to":{"city":"Oslo","tags":["a",null]},"items":[{"sku":"x","lots":[7,8]},{"sku":"y"}],"grid":[[1],[],[2,3]]}`,
			`{"id":2,"to":null,"items":[],"note":null}`,
		}, want: `
t: id/int64 to_city/text note/text
1|Oslo|~|
2|~|~|
t__items: _mr_parent_id/int64 _mr_index/int64 sku/text
1|0|x|
1|1|y|
t__grid: _mr_parent_id/int64 _mr_index/int64
1|0|
1|1|
1|2|
t__to_tags: _mr_parent_id/int64 _mr_index/int64 value/text
1|0|a|
1|1|~|
t__items__lots: _mr_parent_id/int64 _mr_index/int64 _mr_index_2/int64 value/int64
1|0|0|7|
1|0|1|8|
t__grid__value: _mr_parent_id/int64 _mr_index/int64 _mr_index_2/int64 value/int64
1|0|0|1|
1|2|0|2|
1|2|1|3|`},
		"a field of several shapes": {key: id, records: []string{`{"id":1,"a":5}`, `{"id":2,"a":{"b":true}}`, `{"id":3,"a":[6]}`}, want: `
t: id/int64 a/int64 a_b/bool
1|5|~|
2|~|true|
3|~|~|
t__a: _mr_parent_id/int64 _mr_index/int64 value/int64
3|0|6|`},
		"no key":     {records: []string{`{"a":[1, {"b":2}]}`, `7`}, want: "\nt: value/int64 a/json\n~|[1, {\"b\":2}]|\n7|~|"},
		"all arrays": {options: flatten.Options{KeepArrays: true}, key: id, records: []string{`{"id":1,"a":{"b":[1]}}`}, want: "\nt: id/int64 a_b/json\n1|[1]|"},
		"a kept field": {options: flatten.Options{Keep: []string{"a.b"}}, key: id, records: []string{`{"id":1,"a":{"b":{"c":1}}}`, `{"id":2,"a":{"b":"x"}}`},
			want: "\nt: id/int64 a_b/json\n1|{\"c\":1}|\n2|\"x\"|"},
		"a repeated field": {key: id, records: []string{`{"id":1,"a":[1],"id":2,"a":[3]}`}, want: "\nt: id/int64\n2|\nt__a: _mr_parent_id/int64 _mr_index/int64 value/int64\n2|0|3|"},
	} {
		s := survey(t, c.options, c.records...)
		l := s.Layout(nil, c.key)
		if got := show(t, l, c.records...); got != c.want {
			t.Errorf("%s: got%s\nwant%s", name, got, c.want)
		}
		if again := s.Layout(l.Tables, c.key); !reflect.DeepEqual(again.Tables, l.Tables) {
			t.Errorf("%s: recalled, the tables became %v", name, again.Tables)
		}
		if later := survey(t, c.options).Layout(l.Tables, c.key); !reflect.DeepEqual(later.Tables, l.Tables) {
			t.Errorf("%s: without records, the tables became %v", name, later.Tables)
		}
	}
}

func TestTypes(t *testing.T) {
	for values, want := range map[string]string{
		`9007199254740993 -9223372036854775808`:         "int64 9007199254740993| -9223372036854775808|",
		`18446744073709551615 1`:                        "decimal(20,0) 18446744073709551615| 1|",
		`1234567890123456789012345678901234567890 1.50`: "text 1234567890123456789012345678901234567890| 1.50|",
		`0.1 12 -1.5e-2 2E3`:                            "decimal(18,3) 0.100| 12.000| -0.015| 2000.000|",
		`1e400`:                                         "text 1e400|",
		`"00123" 5 true`:                                "text 00123| 5| true|",
		`"2026-03-04"`:                                  "date 2026-03-04|",
		`"2026-02-30"`:                                  "text 2026-02-30|",
		`"2026-03-04T10:00:00.25"`:                      "timestamp 2026-03-04 10:00:00.25|",
		`"2026-03-04T10:00:00+0130" "2026-03-04T10:00:00Z"`: "timestamptz 2026-03-04 08:30:00+00| 2026-03-04 10:00:00+00|",
		`"2026-03-04T10:00:00.123456789Z"`:                  "text 2026-03-04T10:00:00.123456789Z|",
		`"2026-03-04T10:00:00Z" "2026-03-04"`:               "text 2026-03-04T10:00:00Z| 2026-03-04|",
	} {
		records := strings.Fields(values)
		got := show(t, survey(t, flatten.Options{}, records...).Layout(nil, nil), records...)
		if got = strings.ReplaceAll(strings.TrimPrefix(got, "\nt: value/"), "\n", " "); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func TestNumbersStayExactAndTypesOnlyWiden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var known []change.Table
		for range 4 {
			number := fmt.Sprint(random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2)))
			number += []string{"", fmt.Sprint(".", random.IntN(1000)), fmt.Sprint("e", random.IntN(40)-20)}[random.IntN(3)]
			l := survey(t, flatten.Options{}, number).Layout(known, nil)
			if typ := l.Tables[0].Columns[0].Type; known != nil && !typ.Holds(known[0].Columns[0].Type) {
				t.Fatalf("%s made %s of %s", number, typ, known[0].Columns[0].Type)
			}
			f := l.Flattener(l.Tables[0])
			if err := f.Add(number); err != nil {
				t.Fatal(number, err)
			}
			want, _ := new(big.Rat).SetString(number)
			if got, ok := new(big.Rat).SetString(f.Rows[0].Text(0)); !ok || f.Rows[0].States[0] != change.Value || got.Cmp(want) != 0 {
				t.Fatalf("%s became %s", number, f.Rows[0].Text(0))
			}
			known = l.Tables
		}
	}
}

func TestNamesThatCollide(t *testing.T) {
	records := []string{`{"id":1,"a":{"b":1,"c":[1]}}`, `{"id":2,"a_b":2,"a_c":[2]}`, `{"id":3,"A_B":3}`}
	namesOf := func(l *flatten.Layout) (names []string) {
		for _, record := range records {
			for _, table := range l.Tables {
				f := l.Flattener(table)
				if f.Add(record) != nil {
					continue
				}
				for i, c := range table.Columns {
					if f.Rows.Len() > 0 && f.Rows[i].States[0] == change.Value && !slices.Contains(table.Key, c.Name) {
						names = append(names, table.Name.Table+"."+c.Name)
					}
				}
			}
		}
		return names
	}
	forward := survey(t, flatten.Options{}, records...).Layout(nil, id)
	names := namesOf(forward)
	if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) != 5 || names[2] != "t.a_b" || names[3] != "t__a_c.value" || len(forward.Notes) != 3 {
		t.Fatalf("names %v, notes %q", names, forward.Notes)
	}
	if backward := namesOf(survey(t, flatten.Options{}, records[2], records[1], records[0]).Layout(nil, id)); !slices.Equal(backward, names) {
		t.Errorf("in another order: %v, not %v", backward, names)
	}
	first := survey(t, flatten.Options{}, records[0]).Layout(nil, id)
	if later := namesOf(survey(t, flatten.Options{}, records...).Layout(first.Tables, id)); later[0] != "t.a_b" || later[1] != "t__a_c.value" || later[2] == "t.a_b" {
		t.Errorf("the first comers lost their names: %v", later)
	}
}

func TestWhatHasNoPlace(t *testing.T) {
	s := survey(t, flatten.Options{}, `{"id":1,"n":1,"o":{"a":1}}`)
	l := s.Layout(nil, id)
	for _, record := range []string{`{"id":1,"n":1.5}`, `{"id":1,"n":"1"}`, `{"id":1,"new":1}`, `{"id":1,"o":1}`, `{"id":1,"n":[1]}`, `{"id":1,"n":{"a":1}}`} {
		if err := l.Flattener(l.Tables[0]).Add(record); !errors.Is(err, source.ErrOvertaken) {
			t.Errorf("%s: %v", record, err)
		}
	}
	if err := l.Flattener(l.Tables[0]).Add(`{"n":1}`); err == nil || !strings.Contains(err.Error(), "key column id") {
		t.Errorf("a record without its key: %v", err)
	}
	if s.Add(`{"id":`) == nil {
		t.Error("broken JSON was taken")
	}
}

func TestASurveyTakesOnlySoManyFields(t *testing.T) {
	var record strings.Builder
	for i := range 49_999 {
		fmt.Fprintf(&record, `"k%d":1,`, i)
	}
	s := survey(t, flatten.Options{}, "{"+record.String()+`"by":{}}`, `{"k1":2}`)
	if err := s.Add(`{"by":{"day":1}}`); !errors.Is(err, flatten.ErrTooWide) || !strings.Contains(err.Error(), "50000 different fields, such as by.day") {
		t.Errorf("got %v", err)
	}
}

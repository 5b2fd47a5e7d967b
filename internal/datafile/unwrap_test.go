package datafile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// readJSON shows all that a file gives, if documents are held up to a length.
func readJSON(t *testing.T, contents, records string, longest int) (shown string, _ error) {
	t.Helper()
	file, err := OpenFile(strings.NewReader(contents), "a.json", Hints{Records: records, AsFlags: true})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	file.longest = longest
	table, err := file.Table("")
	for err == nil {
		var row *Row
		row, err = table.Next()
		if bad, ok := errors.AsType[*RowError](err); ok && !bad.Final {
			shown, err = shown+bad.Error()+"\n", nil
		} else if err == nil {
			shown += fmt.Sprintln(*row)
		}
	}
	if isEOF(err) {
		err = nil
	}
	return shown + fmt.Sprint(table.Columns, table.Remarks), err
}

var manyRecords = strings.Repeat("{\"a\": \"]\\\"é\",\n \"b\": {\"c\": [1, 2]}} ,\r\n", 20) + `7, [], {"d":null}`

func TestAWrappedArrayGivesTheSameAtAnySize(t *testing.T) {
	for _, c := range []struct{ contents, records string }{
		{`{"data":[@]}`, ""},
		{`{"":[@]}`, ""},
		{"\n{\n \"tags\": [1],\n \"items\": [\n@\n ],\n \"next\": {}\n}\n", ""},
		{`{"id":1,"x":{"z":[{}],"y":[@]},"more":[{}]}`, "x.y"},
		{`{"pages":[{"a.b":[@]}]}`, `pages.0.a\.b`},
		{"{\n\"data\":[@]\n}\n{\"data\":[{\"e\":1}]}\n{\"data\":[@]}", "data"},
		{`[{"data":[@]},{"data":[]},{"data":[@]}]`, "data"},
	} {
		contents := strings.ReplaceAll(c.contents, "@", manyRecords)
		want, err := readJSON(t, contents, c.records, 0)
		if err != nil || strings.Count(want, "\n") < 23 {
			t.Fatalf("%s: %v\n%s", c.contents, err, want)
		}
		for longest := 100; longest < 150; longest++ {
			if got, err := readJSON(t, contents, c.records, longest); err != nil || got != want {
				t.Fatalf("%s at %d: %v\ngot  %s\nwant %s", c.contents, longest, err, got, want)
			}
		}
	}
}

func TestALongDocumentInDoubtFailsTheFile(t *testing.T) {
	const setRecords = "name their field with --option records=FIELD"
	for _, c := range []struct{ contents, records, want string }{
		{`{"id":1,"data":[@]}`, "", setRecords},
		{`{"data":[@],"id":1}`, "", setRecords},
		{`{"data":[@],"more":[{}]}`, "", setRecords},
		{`{"orders":[@],"count":1}`, "", setRecords},
		{`{"data":[@]} {}`, "", setRecords},
		{`{} {"data":[@]}`, "", setRecords},
		{`{"x":{"data":[@]}}`, "", setRecords},
		{`{"data":[@]}`, "rows", "correct --option records=rows"},
		{`{"data":[@]}`, "data.#.b", "no array data.#.b"},
		{`{"data":[@]}`, "data|@reverse", "no array"},
		{`{"data":[@]}`, ".", "a record is longer than"},
		{`{"data":[@`, "data", "never closed"},
		{`{"data":[@]`, "data", "not valid JSON"},
		{`{"data":[@,]}`, "data", "line 41: not valid JSON"},
		{`{"data":[@ {}]}`, "data", "a comma is missing"},
		{`{"data":[@,{"a":1,"a":2}]}`, "data", "is there twice"},
		{`{"data":[@],"data":[]}`, "data", "is there twice"},
		{`{"data":[@],"more":[@]}`, "data", "the fields beside the records"},
	} {
		_, err := readJSON(t, strings.ReplaceAll(c.contents, "@", manyRecords), c.records, 100)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %s", c.contents, c.records, err, c.want)
		}
	}
}

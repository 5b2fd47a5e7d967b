package metl

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// mine must not be decoded.
type mine struct{}

func (*mine) UnmarshalJSON([]byte) error { return errors.New("it went on") }

func TestDecodingStopsAtTheFirstWrongValue(t *testing.T) {
	for _, text := range []string{`[{},0,{"mine":1}]`, `{"1":{},"2":0,"3":{"mine":1}}`, `0`} {
		if err := json.Unmarshal([]byte(text), new(keyed[struct{ Mine mine }])); !errors.As(err, new(*json.UnmarshalTypeError)) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestKeysAreInOrderAndTheLastCounts(t *testing.T) {
	for text, want := range map[string]string{
		`{"10":"a","2":"b","x":null,"2":3}`: "[{x } {2 3} {10 a}]",
		`["a",true]`:                        "[{1 a} {2 true}]",
		`null`:                              "[]",
	} {
		var got keyed[lenient]
		if err := json.Unmarshal([]byte(text), &got); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestAnExportsShapeIsBounded(t *testing.T) {
	const start = `{"implementationID":1,"other":[`
	for _, c := range []struct{ text, want string }{
		{start + strings.Repeat(`{"slot":1,"type":"STRING","value":"\",{["},`, 150_000) + "{}]}", "<nil>"},
		{start + strings.Repeat("{},", 200_000) + "{}]}", "more than 175004 objects and items"},
		{start + strings.Repeat("0,", 200_000) + "0]}", "objects and items"},
		{`{"job":{"components":[` + strings.Repeat("{},", 4_999) + "{}]}}", "<nil>"},
		{`{"job":{"components":[` + strings.Repeat("{},", 5_000) + "{}]}}", "more than 5000 components in a job"},
		{`{"job":{"components":[{"parameters":[` + strings.Repeat("{},", 1_000) + "{}]}]}}", "more than 1000 parameters"},
		{`{"orchestrationJobs":[` + strings.Repeat("null,", 100_000) + "{}]}", "more than 100000 jobs"},
		{start + strings.Repeat("[", 199), "more than 200 levels"},
		{"[" + strings.Repeat("0,", 200_000) + "0]", errNotExport.Error()},
	} {
		path := filepath.Join(t.TempDir(), "e.json")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(decodeFile(path, new(exportFile))); !strings.Contains(got, c.want) {
			t.Errorf("%.50s: got %s, want %s", c.text, got, c.want)
		}
	}
}

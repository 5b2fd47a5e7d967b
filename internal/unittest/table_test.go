package unittest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/yamlfile"
)

func TestCSVAsEditorsAndSpreadsheetsSaveIt(t *testing.T) {
	const clean = "[a b] 1|NULL| NULL|NULL| 2||"
	for contents, want := range map[string]string{
		"a,b\n1,\n,\n2,\"\"\n":           clean,
		"a,b,,\n1,,,\n,,,\n2,\"\",,\n":   clean,
		"a,b\n1,\n  \n,\n\n2,\"\"\n\t\n": clean,
		"a\n1\n\n \n":                    "[a] 1| NULL|  |",
		"a,b,\n1,2,3\n":                  "rows.csv:2: the row has 3 fields, and the header 2",
		"a,,b\n1,2,3\n":                  "must name each column once",
		"":                               "has no header: name the columns",
	} {
		dir, rows := t.TempDir(), new(table)
		if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		err := reader{project: job.Folder(dir), file: "a.test.yaml"}.readCSV(rows, yamlfile.Text{Value: "rows.csv"})
		got := fmt.Sprint(rows.columns.Keys())
		for _, w := range rows.rows {
			got += " "
			for _, c := range w.cells {
				got += map[bool]string{true: "NULL", false: c.text}[c.null] + "|"
			}
		}
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %s", contents, got, err, want)
		}
	}
}

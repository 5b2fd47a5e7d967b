package datafile_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/datafile"
)

// outcome tells how many columns a file has, or why it is refused.
func outcome(name, contents string) string {
	file, err := datafile.OpenFile(strings.NewReader(contents), name, datafile.Hints{})
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	table, err := file.Table("S")
	rows := -1
	for ; err == nil; rows++ {
		_, err = table.Next()
	}
	return fmt.Sprintf("%d columns, %d rows, %v", len(table.Columns), rows, err)
}

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// claiming is an archive whose one part says that it has a size.
func claiming(t *testing.T, name string, size uint64) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size})
	must(t, err)
	must(t, archive.Close())
	return out.String()
}

// withRow is a workbook whose last row has a number that the library would not write.
func withRow(t *testing.T, number int) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, contents := range map[string]string{
		"[Content_Types].xml":        `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`,
		"_rels/.rels":                `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml":   fmt.Sprintf(`<worksheet><sheetData><row r="1"><c><v>1</v></c></row><row r="%d"/></sheetData></worksheet>`, number),
	} {
		part, err := archive.Create(name)
		must(t, err)
		_, err = part.Write([]byte(contents))
		must(t, err)
	}
	must(t, archive.Close())
	return out.String()
}

func TestLimitsAreNamed(t *testing.T) {
	nested := func(n int) string { return `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}\n" }
	blanks := strings.Repeat(",", 16382) + "\n"
	for _, c := range []struct{ name, contents, want string }{
		{"widest.csv", numbered("c%d,", 4095) + "z\n" + strings.Repeat("1,", 4095) + "1\n", "4096 columns, 1 rows, EOF"},
		{"wider.csv", numbered("c%d,", 4096) + "z\n" + strings.Repeat("1,", 4096) + "1\n", "more than 4096 columns"},
		{"padded.csv", "a,b" + blanks + "1,2" + blanks, "1 rows, EOF"},
		{"wider.json", "{" + numbered(`"c%d":1,`, 4096) + `"z":1}`, "more than 4096 columns"},
		{"widest.jsonl", "{" + numbered(`"c%d":1,`, 4095) + `"z":[{"a":1,"b":2},3]}`, "4096 columns, 1 rows, EOF"},
		// These never end, so only a count on the way can name the columns.
		{"endless.json", "{" + numbered(`"c%d":1,`, 4096), "more than 4096 columns"},
		{"endless.jsonl", `{"a":{` + numbered(`"c%d":1,`, 4096), "more than 4096 columns"},
		{"envelope.json", `{"data":[{"a":1}],"names":{` + numbered(`"c%d":1,`, 4096) + `"z":1}}`, "1 columns, 1 rows, EOF"},
		{"fields.csv", "a,b\n" + strings.Repeat("1,", 2_000_000), "more than 2000000 fields"},
		{"rows.xlsx", withRow(t, 1_048_577), "line 1048577: the sheet has more than 1048576 rows"},
		{"sparse.jsonl", numbered("{\"c%d\":1}\n", 150), "150 columns, 150 rows, EOF"},
		{"keyed.jsonl", numbered("{\"c%d\":1}\n", 5000), "more than 4096 columns"},
		{"deepest.jsonl", nested(1000), "1 rows, EOF"},
		{"deeper.jsonl", nested(1001), "more than 1000 levels"},
		{"styles.xlsx", claiming(t, "xl/styles.xml", 1<<30), "more than 512 MiB"},
		{"sheet.xlsx", claiming(t, "xl/worksheets/sheet1.xml", 9<<30), "more than 8 GiB"},
	} {
		if got := outcome(c.name, c.contents); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

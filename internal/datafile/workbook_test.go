package datafile_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/datafile"
)

// workbookOf packs a sheet's XML by hand, so that the library is not its own oracle.
func workbookOf(t *testing.T, properties, rows string) *datafile.Workbook {
	t.Helper()
	const main, relations = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`, "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relation := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` + relations + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range map[string]string{
		"_rels/.rels":                relation("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook ` + main + ` xmlns:r="` + relations + `">` + properties + `<sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml":   `<worksheet ` + main + `><sheetData>` + rows + `</sheetData></worksheet>`,
		"xl/styles.xml": `<styleSheet ` + main + `><numFmts><numFmt numFmtId="164" formatCode="[$-407]dd\.mm\.yyyy\ hh:mm"/>` +
			`<numFmt numFmtId="165" formatCode="#,##0.0 &quot;days&quot;"/><numFmt numFmtId="166" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/>` +
			`<xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="20"/><xf numFmtId="46"/><xf numFmtId="9"/></cellXfs></styleSheet>`,
	} {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	book, err := datafile.OpenWorkbook(&packed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = book.Close() })
	return book
}

func sheetText(t *testing.T, book *datafile.Workbook, cells string) (text string) {
	t.Helper()
	within, err := datafile.ParseCellRange(cells)
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := book.Sheet("data", within)
	if err != nil {
		t.Fatal(err)
	}
	defer sheet.Close()
	for {
		record, err := sheet.Next()
		if errors.Is(err, io.EOF) {
			return text
		} else if err != nil {
			t.Fatal(err)
		}
		text += fmt.Sprintf("%d:", record.Line)
		for _, field := range record.Fields {
			text += string(field.Text) + "|"
		}
	}
}

func TestCellsAreReadByTheirFormats(t *testing.T) {
	for cell, want := range map[string]string{
		`s="1"><v>46053</v>`:                        "2026-01-31",
		`s="1"><v>46053.5</v>`:                      "2026-01-31 12:00:00",
		`s="1"><v>1</v>`:                            "1900-01-01",
		`s="2"><v>46053</v>`:                        "2026-01-31 00:00:00",
		`s="2"><v>46053.999988425923</v>`:           "2026-01-31 23:59:59",
		`s="3"><v>1234.5678901234</v>`:              "1234.5678901234",
		`s="4"><v>123</v>`:                          "00123",
		`s="5"><v>0.75</v>`:                         "18:00:00",
		`s="6"><v>1.5</v>`:                          "36:00:00",
		`s="7"><v>0.125</v>`:                        "0.125",
		`><v>0.30000000000000004</v>`:               "0.3",
		`><v>9007199254740993</v>`:                  "9007199254740993",
		`t="b"><v>1</v>`:                            "TRUE",
		`><f>1+1</f><v>2</v>`:                       "2",
		`s="1" t="inlineStr"><is><t>00123</t></is>`: "00123",
		`s="1" t="d"><v>2026-01-31T00:00:00Z</v>`:   "2026-01-31",
	} {
		if got := sheetText(t, workbookOf(t, "", `<row r="3"><c r="A3" `+cell+`</c></row>`), ""); got != "3:"+want+"|" {
			t.Errorf("%s gave %s, want %s", cell, got, want)
		}
	}
	if got := sheetText(t, workbookOf(t, `<workbookPr date1904="1"/>`, `<row><c s="1"><v>1</v></c></row>`), ""); got != "1:1904-01-02|" {
		t.Errorf("a date from 1904 gave %s", got)
	}
}

func TestRangesOfCells(t *testing.T) {
	book := workbookOf(t, "", `<row r="1"><c r="A1"><v>1</v></c></row><row r="3"><c r="A3"><v>2</v></c><c r="C3"><v>3</v></c></row><row r="4"><c r="B4"><v>4</v></c></row>`)
	for cells, want := range map[string]string{"": "1:1|3:2||3|4:|4|", "B2:C3": "3:|3|", "a3:b*": "3:2|4:|4|", "C:C": "3:3|", "$B$4": "4:4|", "A4:*": "4:|4|"} {
		if got := sheetText(t, book, cells); got != want {
			t.Errorf("%q gave %s, want %s", cells, got, want)
		}
	}
	for _, cells := range []string{"C1:A1", "A5:B2", "A1-B2"} {
		if _, err := datafile.ParseCellRange(cells); err == nil {
			t.Errorf("%q was taken for a range", cells)
		}
	}
	if _, err := book.Sheet("Other", datafile.CellRange{}); err == nil || !strings.Contains(err.Error(), "choose from Data") {
		t.Errorf("an unknown sheet gave %v", err)
	}
	if _, err := datafile.OpenWorkbook(strings.NewReader("a,b\n")); err == nil || !strings.Contains(err.Error(), "save it as .xlsx") {
		t.Errorf("CSV gave %v", err)
	}
}

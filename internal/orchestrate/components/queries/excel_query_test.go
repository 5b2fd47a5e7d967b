package queries_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/millrace/millrace/internal/orchestrate/jobtest"
	"github.com/millrace/millrace/internal/testserver"
)

func (p project) workbook() {
	book := excelize.NewFile()
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	for name, rows := range map[string]map[string][]any{
		"Sales 26": {
			"A1": {"Code", "Client's Name", nil, "Amount", "Due", "Order", "amount"},
			"A2": {"007", " Ann ", "x", 1.5, day(1), true, 1},
			"A3": {"12", "Bob", nil, 20, day(2), false, "1,234"},
			"A5": {"12", nil, nil, nil, day(3)},
		},
		"Areas": {"A1": {"Areas, as of March"}, "B3": {"Code", "Area"}, "B4": {"007", "North"}, "B5": {"12", "South"}, "B6": {"Total", 2}},
		"Codes": {"A1": {"CODE", "Label"}, "A2": {"007", "spy"}},
	} {
		_, err := book.NewSheet(name)
		p.Must(err)
		for cell, row := range rows {
			p.Must(book.SetSheetRow(name, cell, &row))
		}
	}
	p.Must(book.SaveAs(filepath.Join(p.Dir, "book.xlsx")))
	p.Must(p.Runner.Services.Buckets.Add("s3://lake", ".", p.Dir))
}

func excel(parameters string) string {
	return step("excel-query", "storageType: Amazon S3 Storage, storageUrl: s3://lake/book.xlsx, targetTable: t, "+parameters)
}

func TestSheetsAreTables(t *testing.T) {
	onEachWarehouse(t, func(p project, _ *testserver.PostgresDatabase) {
		p.workbook()
		p.loads(excel("dataSource: sales 26"), "3 emitted, 3 committed")
		p.Holds(`SELECT "RowId", "Code", "Client's Name", "C", "Amount" * 2, CAST("Due" AS date) + 1, "amount_2" FROM t WHERE "Order" IS NOT NULL ORDER BY 1`,
			"[[2 007 Ann x 3.0 2026-03-02 1] [3 12 Bob  40.0 2026-03-03 1,234]]")
		for parameters, want := range map[string]string{
			`dataSource: Sales 26, dataSelection: [rowid], dataSourceFilter: [[Due, Is, Greater than, "2026-03-01"], [Amount, Is, Null]]`: "[[5]]",
			`dataSource: Sales 26, dataSelection: [Code], limit: 1`:                                                                       "[[007]]",
			`dataSource: Areas, cellRange: "B3:C5"`:                                                                                       "[[4 007 North] [5 12 South]]",
			`dataSource: Areas, cellRange: "B5:D*", containsHeaderRow: No, dataSelection: [B, D]`:                                         "[[12 ] [Total ]]",
			`dataSource: Sheet1`: "[]",
		} {
			p.loads(excel(parameters))
			p.Holds("SELECT * FROM t ORDER BY 1", want)
		}
		p.fails(excel("dataSource: Sale"), `no sheet "Sale"`)
		p.fails(strings.Replace(excel("dataSource: Areas"), "book", "other", 1), "s3://lake/other.xlsx")
		p.fails(strings.Replace(excel("dataSource: Areas"), "book.xlsx", jobtest.Main, 1), "cannot be read as a workbook")
		p.Refuses(excel("dataSource: Areas, cellRange: all of it"), "no range of cells")
	})
}

func TestSQLOverSheets(t *testing.T) {
	onEachWarehouse(t, func(p project, _ *testserver.PostgresDatabase) {
		p.workbook()
		p.SQL("CREATE TABLE codes AS SELECT '007' AS code, 'of the warehouse' AS label")
		for query, want := range map[string]string{
			`SELECT [RowId] AS N, [B] AS who, CAST('${"a'[b]"}' as VARCHAR(50)) AS x FROM "Sales 26" WHERE [RowId] > 2 AND amount_2 IS NOT NULL`: "[[3 Bob a'[b]]]",
			`SELECT UPPER([client's name]) AS N, '${"'"}' AS x FROM [Sales 26$] WHERE [Order] -- it's true`:                                      "[[ANN ']]",
			`SELECT code AS N, SUM(rowid) AS rows_ FROM [sales 26] GROUP BY code HAVING COUNT(*) > 1 ORDER BY n`:                                 "[[12 8]]",
			`SELECT s.Amount AS N, c.label FROM [Sales 26] s JOIN Codes C ON S.[Code] = c.[CODE]`:                                                "[[1.5 spy]]",
			`SELECT label AS N FROM Areas, codes WHERE areas.RowId = 4`:                                                                          "[[spy]]",
		} {
			p.loads(excel(fmt.Sprintf("basicAdvancedMode: Advanced, sqlQuery: %q", query)), "1 emitted, 1 committed")
			p.Holds(`SELECT * FROM t WHERE "N" IS NOT NULL`, want)
		}
		p.fails(excel("sqlQuery: SELECT * FROM t"), `no sheet "t"`)
		p.Refuses(excel(`sqlQuery: "SELECT datediff('d', Due, Due) FROM Areas"`), "the function DATEDIFF is not supported")
		p.Refuses(excel("sqlQuery: DELETE FROM codes"), "only a plain SELECT")
	})
}

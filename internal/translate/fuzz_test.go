package translate_test

import (
	"testing"

	"github.com/millrace/millrace/internal/sqltext"
)

// anyTable answers as if each table and query had the same two columns.
func anyTable(string) ([][]string, error) {
	return [][]string{{"A", "VARCHAR", "NO", "", "1"}, {"B", "BIGINT", "YES", "", "nextval('T_B_IDENTITY')"}}, nil
}

// FuzzTranslate checks that any text gives an error or whole statements: none
// has an open quote or comment, or hides a second one.
func FuzzTranslate(f *testing.F) {
	for _, c := range valueCases() {
		f.Add("SELECT " + c[0])
	}
	for _, seed := range []string{
		row, "CREATE TABLE a.b.c (x INT IDENTITY(1,1) NOT NULL, y TEXT DEFAULT 'a' COMMENT 'b')", "ALTER TABLE t ADD x INT, y DATE",
		"MERGE INTO t USING s ON a = b WHEN MATCHED THEN UPDATE SET t.a = 1", "BEGIN SET (a, b) = (1, 2); USE x.y; END",
		"EXECUTE IMMEDIATE 'INSERT OVERWRITE INTO t (a) VALUES (1)'", "PRAGMA x /* /* */ E'\\''", "CREATE SEQUENCE s START 1",
		"CREATE TABLE IF NOT EXISTS a.b CLONE c", "UPDATE t SET a = x, b = y FROM u", "INSERT INTO t (b, a) VALUES (x, y)", "TRUNCATE IF EXISTS t", "A $A$0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, written := range snowflake.Split(script) {
			translated, _ := snowflake.Statement(written)
			var statements []string
			for _, statement := range translated {
				statements = append(statements, must(snowflake.Fit(statement, anyTable))...)
			}
			for _, statement := range statements {
				sent := snowflake.Inline(statement)
				if len(sent) > maxGrowth*len(written) {
					t.Fatalf("%q grew to %d bytes", written, len(sent))
				}
				for token := range sqltext.Tokens(sent + "\n") {
					if token.Open || token.Is(";") {
						t.Fatalf("%q gave %q", written, statement)
					}
				}
			}
		}
	})
}

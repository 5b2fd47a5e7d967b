package queries_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/testserver"
)

func input(output, loading string) string {
	return step("modular-postgresql-input-v1", `componentId: postgresql, inputId: postgresql-input-v1, outputId: snowflake-output-connector-v0,
      postgresql-input-v1: {connection: {connectionReferenceId: shop}, mode: BASIC, schema: public, dataSource: things},
      snowflake-output-connector-v0: {database: "[Environment Default]", tableName: t, "snowflake#internalStageType": USER, `+output+`},
      dataLoading: {`+loading+`}`)
}

func since(settings string) string {
	return "loadType: INCREMENTAL_LOAD, incrementalLoading: {highWaterMarkSelection: " + settings + "}"
}

func TestCreateTableModes(t *testing.T) {
	onEachWarehouse(t, func(p project, shop *testserver.PostgresDatabase) {
		shop.Exec("CREATE TABLE things AS SELECT 1 AS id, ' a' AS name")
		p.loads(input("createTableMode: FAIL_IF_EXISTS", ""))
		p.fails(input("createTableMode: FAIL_IF_EXISTS", ""), "exists already")
		p.loads(input("createTableMode: APPEND, trimStringColumns: Yes", "loadType: FULL_LOAD"))
		p.Holds("SELECT length(name) FROM t ORDER BY 1", "[[1] [2]]")

		shop.Exec("ALTER TABLE things ADD size int DEFAULT 5")
		p.SQL("ALTER TABLE t ADD own int DEFAULT 9")
		p.loads(input("createTableMode: TRUNCATE_AND_INSERT", ""), "1 committed", "added the column size")
		p.Holds("SELECT * FROM t", "[[1  a 9 5]]")
		p.loads(input("createTableMode: REPLACE", ""))
		p.Holds("SELECT * FROM t", "[[1  a 5]]")
		p.Refuses(input("tabelName: x", ""), `did you mean "tableName"`)
	})
}

// Each round has ties at the mark, a late commit, and rows with no cursor or one far ahead.
func TestAnIncrementalLoadLosesNothing(t *testing.T) {
	onEachWarehouse(t, func(p project, shop *testserver.PostgresDatabase) {
		const all = "SELECT id, coalesce(name, '-'), CAST(doc AS text) FROM %s ORDER BY 1, 2"
		for _, keyed := range []bool{true, false} {
			p.SQL("DROP TABLE IF EXISTS t")
			shop.Exec(`DROP TABLE IF EXISTS things; CREATE TABLE things (id int, name varchar(9), doc json DEFAULT '{"a": 1}', at timestamptz);
				INSERT INTO things (id, at) VALUES (1, '2020-01-01 09:00Z'), (2, '2020-01-01 10:00Z'), (3, '2999-01-01Z'), (4, NULL)`)
			load, again := input("createTableMode: TRUNCATE_AND_INSERT, primaryKeys: [ID]", since("at")), "UPDATE things SET name = '' WHERE id = 2"
			if !keyed {
				load, again = input("", since("at")), "INSERT INTO things SELECT * FROM things WHERE id = 2"
			}
			for _, round := range [][2]string{
				{"SELECT", "4 emitted, 4 committed"},
				{"SELECT", "3 emitted, 0 committed"},
				{"INSERT INTO things (id, at) VALUES (5, '2020-01-01 10:00Z'), (6, '2020-01-01 09:55Z'), (7, NULL)", "6 emitted, 3 committed"},
				{again, " 1 committed"},
				{"INSERT INTO things (id, at) VALUES (8, '2020-01-01 12:00+01')", " 1 committed"},
				{"SELECT", "read from at 2020-01-01 10:55:00"},
			} {
				shop.Exec(round[0])
				p.loads(load, round[1])
				p.Holds(fmt.Sprintf(all, "t"), fmt.Sprint(shop.Query(fmt.Sprintf(all, "things"))))
			}
		}
		inTokyo := p.Run(`
    Zone: {type: sql-executor, parameters: {sqlScript: "SET TimeZone = 'Asia/Tokyo'"}, transitions: {success: [Load]}}`+input("", since("at")), "success")
		p.Contains(inTokyo.Steps[1].Message, " 0 committed", "read from at 2020-01-01 10:55:00")
		p.fails(input("primaryKeys: [name]", since("at")), "several rows have the key")
		p.fails(input("", since("name")), "name a date, a timestamp or a number")
		p.fails(input("", since("id, overlap: 5m")), "does not suit")
		p.loads(input("", since("id, overlap: 2")), "3 emitted, 0 committed", "read from id 6")
		p.Refuses(input("", since("id, overlap: soon")), "neither a length of time")
		p.Refuses(input("", "loadType: INCREMENTAL_LOAD"), "highWaterMarkSelection")
	})
}

func TestAnIncrementalQueryOfMySQL(t *testing.T) {
	t.Parallel()
	shop := testserver.MySQL(t, testserver.MySQLOptions{Version: testserver.MySQL84})
	p := newProject(t, map[string]string{"shop": shop.URL})
	jdbc, user := p.jdbc("mysql", shop.URL)
	load := step("modular-mysql-input-v1", fmt.Sprintf(`
      mysql-input-v1: {connection: {connectionReferenceId: unknown, overrides: {url: %q, user: %s}}, mode: ADVANCED, sqlQuery: "SELECT * FROM things -- all"},
      output: {tableName: t, primaryKeys: [id]}, dataLoading: {%s}`, jdbc, user, since("at, overlap: 0")))
	shop.Exec("CREATE TABLE things (id int, name text, at datetime(6)); INSERT INTO things VALUES (1, 'a', '2020-01-01'), (2, 'b', '2020-01-02 00:00:00.000007')")
	p.loads(load, "2 committed")
	shop.Exec("UPDATE things SET name = 'B' WHERE id = 2; INSERT INTO things VALUES (3, 'c', '2020-01-02 00:00:00.000007')")
	p.loads(load, "2 emitted, 2 committed")
	p.Holds("SELECT id, name FROM t ORDER BY 1", fmt.Sprint(shop.Query("SELECT id, name FROM things ORDER BY 1")))
	p.Refuses(input("", ""), "is not a PostgreSQL database")
	p.Refuses(strings.Replace(load, `mode: ADVANCED, sqlQuery`, "dataSource: things, limit: 5, sqlQuery", 1), "would lose the rows")
}

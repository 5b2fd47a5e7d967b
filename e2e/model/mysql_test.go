package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func TestMySQL(t *testing.T) {
	explore(t, func(t *testing.T, d dice) origin {
		options := testserver.MySQLOptions{Version: testserver.MySQL84, Flags: pick(d, "", testserver.WithGTIDs)}
		return mysqlOrigin(t, d, options, "binlog_transaction_compression")
	})
}

func TestMariaDB(t *testing.T) {
	explore(t, func(t *testing.T, d dice) origin {
		return mysqlOrigin(t, d, testserver.MySQLOptions{Version: testserver.MariaDB}, "log_bin_compress")
	})
}

// mysqlOrigin may set what it likes, since a server's trials take turns.
func mysqlOrigin(t *testing.T, d dice, options testserver.MySQLOptions, compression string) origin {
	db := testserver.MySQL(t, options)
	settings := fmt.Sprintf("binlog_row_metadata = %s, GLOBAL %s = %s", pick(d, "DEFAULT", "FULL"), compression, pick(d, "OFF", "OFF", "ON"))
	db.Exec("SET GLOBAL " + settings)
	t.Cleanup(func() { db.Exec("DROP DATABASE " + db.Name) })
	return origin{
		Source: harness.NewMySQL(t, db.Server), dialect: &mysql, pool: db.Server.Open(db.Name), schema: db.Name,
		about: fmt.Sprint(db.Query("SELECT version()")[0][0], " ", options.Flags, " ", settings), loseLog: db.PurgeLog,
	}
}

var mysql = dialect{
	types: []columnType{
		{"tinyint(1)", []string{"4", "-128"}, "integer"},
		{"mediumint unsigned", []string{"#", "9000000"}, "integer"},
		{"int", []string{"#", "-#"}, "integer"},
		{"int unsigned", []string{"#", "4294967295"}, "integer"},
		{"bigint", []string{"#", "9007199254740993", "-#"}, "integer"},
		{"decimal(8, 2)", []string{"#.25", "-0.01"}, "decimal"},
		{"decimal(20, 2)", []string{"#.5", "0"}, "decimal"},
		{"decimal(30, 8)", []string{"#.00000001", "-#"}, "decimal"},
		{"varchar(20)", []string{"'v#'", "''", "'NULL'"}, "text"},
		{"varchar(40) CHARACTER SET latin1", []string{"'é€ #'", "'a '"}, "text"},
		{"varchar(200)", []string{"'é😀 #'", "'it''s'"}, "text"},
		{"text", []string{"'t#'", `'tab\t line\n back\\'`, "' '"}, "text"},
		{"enum('a', 'b', 'c')", []string{"'a'", "'b'", "'c'"}, "enum"},
		{"enum('a', 'b', 'c', 'd')", []string{"'a'", "'d'"}, "enum"},
		{"enum('d', 'c', 'b', 'a')", []string{"'a'", "'b'", "'d'"}, "enum"},
		{"set('x', 'y')", []string{"''", "'x,y'", "'y'"}, "set"},
		{"set('z', 'y', 'x')", []string{"'x'", "'z,x'"}, "set"},
		{"datetime", []string{"'1000-01-01 00:00:00'", "'2024-02-29 01:02:03'"}, "datetime"},
		{"datetime(6)", []string{"'2024-02-29 01:02:03.#'", "'9999-12-31 23:59:59'"}, "datetime"},
		{sql: "bigint unsigned", values: []string{"#", "18446744073709551615"}},
		{sql: "decimal(50, 10)", values: []string{"#.5", "-123456789012345678901234567890123456789"}},
		{sql: "bit(12)", values: []string{"b'101'", "4095"}},
		{sql: "char(5)", values: []string{"'a'", "'#'"}},
		{sql: "float", values: []string{"#.1", "7654321"}},
		{sql: "double", values: []string{"#.1", "1e300"}},
		{sql: "binary(4)", values: []string{"x'01020000'", "'#'"}},
		{sql: "varbinary(9)", values: []string{"x'00ff00'", "''"}},
		{sql: "blob", values: []string{"x'00ff'", "'#'"}},
		{sql: "year", values: []string{"1901", "2155"}},
		{sql: "date", values: []string{"'1000-01-01'", "'2024-02-29'"}},
		{sql: "time(4)", values: []string{"'-100:00:00.5'", "'01:02:03.#'"}},
		{sql: "timestamp(4)", values: []string{"'2024-03-31 02:30:00.#'", "'1970-01-02 00:00:00'"}},
		{sql: "json", values: []string{`'{"a": [#, null], "b": 1.0}'`, "'null'", "(JSON_OBJECT('x', #.50))"}},
	},
	large:     columnType{"mediumtext", []string{"(REPEAT('large #', 1000))"}, "text"},
	generated: []string{"bigint GENERATED ALWAYS AS (n * 2) STORED", "varchar(30) GENERATED ALWAYS AS (CONCAT(part, n)) VIRTUAL"},
	insert:    "INSERT IGNORE INTO %s (%s) VALUES %s",
	oneRow:    func(_ *table, from int) string { return fmt.Sprintf("id >= %d ORDER BY id, part, n LIMIT 1", from) },
	create: func(c *client, t *table) bool {
		if t.partitioned {
			return c.exec("CREATE TABLE %s %s %s", t.name, t.definition(), byRanges())
		}
		return c.exec("CREATE TABLE %s %s", t.name, t.definition())
	},
	retype: func(c *client, column string, to columnType) string {
		return "MODIFY " + column + " " + to.sql + " NULL" + pick(c.dice, "", "", " FIRST", " AFTER id")
	},
	dropKey: func(*client, *table) string { return "DROP PRIMARY KEY" },
	rename: func(names ...string) string {
		return "RENAME TABLE " + join(slices.Collect(slices.Chunk(names, 2)), ", ", func(pair []string) string { return pair[0] + " TO " + pair[1] })
	},
	migrations: []migration{changePartition, changePartition, addColumnAhead, addColumnAhead, moveColumn, rewriteInMySQL},
	isRefusal: func(err error) bool {
		const syntax, noColumn, noTable = 1064, 1054, 1146
		refusal, ok := errors.AsType[*driver.MySQLError](err)
		return ok && !slices.Contains([]uint16{syntax, noColumn, noTable}, refusal.Number)
	},
}

func byRanges() string {
	var ranges []string
	for i := range partitions {
		ranges = append(ranges, fmt.Sprintf("PARTITION p%d VALUES LESS THAN (%d)", i, (i+1)*idRange/partitions))
	}
	return "PARTITION BY RANGE (id) (" + strings.Join(ranges, ", ") + ")"
}

func changePartition(c *client, t *table) {
	if !t.partitioned {
		t.partitioned = c.alter(t, byRanges())
		return
	}
	switch partition := fmt.Sprint("PARTITION p", c.IntN(partitions-1)); c.IntN(3) {
	case 0:
		c.alter(t, "TRUNCATE "+partition)
	case 1:
		c.alter(t, "DROP "+partition)
		t.partitioned = !c.alter(t, "REMOVE PARTITIONING")
	default:
		spare := c.fresh("t") + "_mirror"
		c.exec("CREATE TABLE %s LIKE %s; ALTER TABLE %[1]s REMOVE PARTITIONING", spare, t.name)
		c.alter(t, "EXCHANGE "+partition+" WITH TABLE "+spare)
		c.exec("DROP TABLE %s", spare)
	}
}

// addColumnAhead shifts the columns in the log's rows, which have no names.
func addColumnAhead(c *client, t *table) {
	if added := c.newColumn(t); c.alter(t, "ADD "+c.withDefault(added)+pick(c.dice, " FIRST", " AFTER id")) {
		t.columns = append(t.columns, added)
	}
}

func moveColumn(c *client, t *table) {
	if moved := c.someColumn(t); moved != nil {
		c.alter(t, "MODIFY "+moved.definition()+pick(c.dice, " FIRST", " AFTER n"))
	}
}

func rewriteInMySQL(c *client, t *table) {
	c.alter(t, pick(c.dice, "ENGINE = InnoDB", "MODIFY id bigint NOT NULL", "MODIFY id int NOT NULL", "ADD INDEX (n)", "COMMENT 'DROP COLUMN n'"))
}

package model

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// dialect is the SQL that differs between sources.
type dialect struct {
	types []columnType
	// alterableTypes are changed by migrations of their own, and so not for steady tables.
	alterableTypes []columnType
	// large is a type whose values are stored apart from their rows.
	large columnType
	// generated has definitions of generated columns.
	generated []string
	// insert takes a table, its columns and rows, and passes over taken keys.
	insert string
	// oneRow is a condition for one row of a table, with an id from some number on.
	oneRow func(t *table, from int) string
	create func(c *client, t *table) bool
	// retype is an action of ALTER TABLE.
	retype func(c *client, column string, to columnType) string
	// dropKey is such an action too.
	dropKey func(c *client, t *table) string
	// rename renames tables, from and to in turn, all at once.
	rename     func(names ...string) string
	migrations []migration
	// transactionalDDL says that a transaction may migrate, and may undo that.
	transactionalDDL bool
	// isRefusal tells what an application meets, such as a taken key, from a fault in our SQL.
	isRefusal func(error) bool
}

// client is one connection of the application. It has tables of its own, so that
// its statements follow from the seed however the clients interleave.
type client struct {
	dice
	*dialect
	t       testing.TB
	name    string
	conn    *sql.Conn
	journal *journal
	tables  []*table
	names   int
	// refused says that a statement of the current transaction has failed.
	refused bool
}

// exec reports whether the server took a statement.
func (c *client) exec(format string, args ...any) bool {
	statement := fmt.Sprintf(format, args...)
	_, err := c.conn.ExecContext(context.Background(), statement)
	if err == nil {
		c.journal.add("%s: %s;", c.name, statement)
		return true
	}
	c.journal.add("%s: %s; -- refused: %v", c.name, statement, err)
	if c.refused = true; !c.isRefusal(err) {
		c.t.Errorf("%s: %v", statement, err)
	}
	return false
}

// setUp makes the first tables. Each transaction adds a row to entries, which
// has no key, and counts it in total.
func (c *client) setUp(withFamily bool) {
	c.create(c, &table{name: c.entries()})
	c.create(c, &table{name: c.total(), key: []string{"id"}})
	c.exec("INSERT INTO %s VALUES (0, '', 0)", c.total())
	for _, steady := range []bool{true, false, c.oneIn(2)} {
		c.addTable(c.newTable(c.newTableName(), steady))
	}
	if withFamily {
		c.addFamily()
	}
}

func (c *client) entries() string { return "entries" + c.name + "_mirror" }
func (c *client) total() string   { return "total" + c.name + "_mirror" }

// work goes on until it is told to stop.
func (c *client) work(stop <-chan struct{}, pause time.Duration) {
	for !c.t.Failed() {
		if c.oneIn(12) {
			c.migrate()
		} else {
			c.transact()
		}
		select {
		case <-stop:
			return
		case <-time.After(pause):
		}
	}
}

func (c *client) transact() {
	before := cloneTables(c.tables)
	c.refused = false
	c.exec("BEGIN")
	c.exec("INSERT INTO %s VALUES (0, '', %d)", c.entries(), c.IntN(3))
	for i := 1 + c.IntN(5); i > 0 && !c.refused; i-- {
		switch {
		case c.oneIn(10):
			c.exec("SAVEPOINT s")
			c.write()
			c.exec("%s SAVEPOINT s", pick(c.dice, "ROLLBACK TO", "ROLLBACK TO", "RELEASE"))
		case c.oneIn(20): // for the other client to overtake
			time.Sleep(20 * time.Millisecond)
		case c.transactionalDDL && c.oneIn(50):
			c.migrate()
		default:
			c.write()
		}
	}
	if c.refused || c.oneIn(10) || !c.exec("UPDATE %s SET n = n + 1", c.total()) {
		c.exec("ROLLBACK")
		c.tables = before
	} else if !c.exec("COMMIT") {
		c.tables = before
	}
}

// write often returns to the same few ids, so that a row changes many times in one batch.
func (c *client) write() {
	t, from := pick(c.dice, c.tables...), c.IntN(idRange)
	if c.oneIn(2) {
		from = 0
	}
	where := fmt.Sprintf("id BETWEEN %d AND %d", from, from+c.IntN(80))
	if c.oneIn(3) {
		where = c.oneRow(t, from)
	}
	switch c.IntN(10) {
	case 0, 1, 2:
		c.insertRows(t, 1+c.IntN(4))
	case 3, 4:
		c.exec("DELETE FROM %s WHERE %s", t.name, where)
	case 5:
		c.exec("UPDATE %s SET id = (id + %d) %% %d WHERE %s", t.name, pick(c.dice, 1, 7, c.IntN(idRange)), idRange, where)
	case 6:
		c.exec("UPDATE %s SET part = %s WHERE %s", t.name, pick(c.dice, parts...), where)
	default:
		set := "n = " + strconv.Itoa(c.IntN(100))
		for _, column := range t.written() {
			if c.oneIn(3) {
				set += ", " + column.name + " = " + c.value(column.columnType)
			}
		}
		c.exec("UPDATE %s SET %s WHERE %s", t.name, set, where)
	}
}

func (c *client) insertRows(t *table, count int) {
	var rows []string
	for range count {
		row := fmt.Sprintf("(%d, %s, %d%s)", c.IntN(pick(c.dice, 40, idRange, idRange)), pick(c.dice, parts...), c.IntN(100),
			join(t.written(), "", func(column column) string { return ", " + c.value(column.columnType) }))
		if rows = append(rows, row); t.key == nil && c.oneIn(3) {
			rows = append(rows, row)
		}
	}
	c.exec(c.insert, t.name, t.writtenNames(), strings.Join(rows, ", "))
}

func (c *client) value(of columnType) string {
	if c.oneIn(6) {
		return "NULL"
	}
	return strings.ReplaceAll(pick(c.dice, of.values...), "#", strconv.Itoa(1+c.IntN(9999)))
}

package model

import (
	"slices"
	"strings"
)

// migration changes a table, and if the server agrees, what the client remembers of it.
// It does nothing to a table that it does not suit.
type migration func(c *client, t *table)

var commonMigrations = []migration{
	addColumn, addColumn, dropColumn, replaceColumn, renameColumn, swapColumns, retypeColumn, retypeColumn,
	changeKey, truncate, truncate, recreate, replaceTable, swapTables, rebuildOnline,
}

func (c *client) migrate() {
	moving := slices.DeleteFunc(slices.Clone(c.tables), func(t *table) bool { return t.steady })
	pick(c.dice, slices.Concat(commonMigrations, c.migrations)...)(c, pick(c.dice, moving...))
}

func (c *client) alter(t *table, action string) bool {
	return c.exec("ALTER TABLE %s %s", t.name, action)
}

// someColumn returns nil if the table has none to spare.
func (c *client) someColumn(t *table) *column {
	if len(t.columns) == 0 {
		return nil
	}
	return &t.columns[c.IntN(len(t.columns))]
}

// withDefault gives a definition a default, more often than not.
func (c *client) withDefault(added column) string {
	if added.generated || c.oneIn(3) {
		return added.definition()
	}
	if value := c.value(added.columnType); !strings.Contains(value, "SELECT") {
		return added.definition() + " DEFAULT " + pick(c.dice, value, "("+value+")")
	}
	return added.definition()
}

func addColumn(c *client, t *table) {
	if added := c.newColumn(t); c.alter(t, "ADD "+c.withDefault(added)) {
		t.columns = append(t.columns, added)
	}
}

func (t *table) forget(name string) {
	t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return c.name == name })
}

func dropColumn(c *client, t *table) {
	if dropped := c.someColumn(t); dropped != nil && c.alter(t, "DROP COLUMN "+dropped.name) {
		t.forget(dropped.name)
	}
}

// replaceColumn leaves a column of the same name and type, with other values.
func replaceColumn(c *client, t *table) {
	if old := c.someColumn(t); old != nil {
		c.alter(t, "DROP COLUMN "+old.name+", ADD "+c.withDefault(*old))
	}
}

func (c *client) renameColumn(t *table, renamed *column, to string) bool {
	done := c.alter(t, "RENAME COLUMN "+renamed.name+" TO "+to)
	if done {
		renamed.name = to
	}
	return done
}

func renameColumn(c *client, t *table) {
	if renamed := c.someColumn(t); renamed != nil {
		c.renameColumn(t, renamed, c.fresh("c"))
	}
}

func swapColumns(c *client, t *table) {
	a, b := c.someColumn(t), c.someColumn(t)
	if a == b || !t.isMirror() && a.sql != b.sql && (a.family == "" || a.family != b.family) {
		return
	}
	first, second := a.name, b.name
	_ = c.renameColumn(t, a, c.fresh("c")) && c.renameColumn(t, b, first) && c.renameColumn(t, a, second)
}

func retypeColumn(c *client, t *table) {
	retyped := c.someColumn(t)
	if retyped == nil || retyped.generated {
		return
	}
	anyText := t.isMirror() && c.oneIn(3)
	types := slices.DeleteFunc(slices.Clone(c.types), func(to columnType) bool {
		return to.family == "" || to.family != retyped.family && (!anyText || to.family != "text")
	})
	if len(types) == 0 {
		return
	}
	if to := pick(c.dice, types...); c.alter(t, c.retype(c, retyped.name, to)) {
		retyped.columnType = to
	}
}

func changeKey(c *client, t *table) {
	var actions []string
	if t.key != nil {
		actions = append(actions, c.dropKey(c, t))
	}
	key := pick(c.dice, keys...)
	if t.key != nil && t.isMirror() && c.oneIn(2) {
		key = nil
	} else {
		actions = append(actions, "ADD PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	if c.alter(t, strings.Join(actions, ", ")) {
		t.key = key
	}
}

// truncate is for steady tables too, unless they have leaves: those get new
// files, which a sync cannot tell from one leaf being emptied.
func truncate(c *client, _ *table) {
	if t := pick(c.dice, c.tables...); (!t.steady || t.leaves == nil) && c.exec("TRUNCATE TABLE %s", t.name) {
		c.insertRows(t, c.IntN(20)+1)
	}
}

func (c *client) drop(t *table) bool {
	dropped := c.exec("DROP TABLE %s", t.name)
	if dropped {
		c.tables = slices.DeleteFunc(c.tables, func(other *table) bool { return other == t })
	}
	return dropped
}

// recreate gives the name to a new table, of the same shape or of another.
func recreate(c *client, t *table) {
	next := pick(c.dice, t, c.newTable(t.name, false))
	if c.drop(t) {
		c.addTable(next)
	}
}

func replaceTable(c *client, t *table) {
	if name := c.fresh("t") + "_" + t.mode(); c.oneIn(2) {
		if c.exec("%s", c.rename(t.name, name)) {
			t.name = name
		}
	} else if next := c.newTable(c.newTableName(), false); c.drop(t) {
		c.addTable(next)
	}
}

func swapTables(c *client, a *table) {
	for _, b := range c.tables {
		if spare := c.fresh("t"); a != b && !b.steady && a.isMirror() == b.isMirror() {
			if c.exec("%s", c.rename(a.name, spare, b.name, a.name, spare, b.name)) {
				a.name, b.name = b.name, a.name
			}
			return
		}
	}
}

// rebuildOnline does as gh-ost does: it fills a changed twin, and swaps that in.
func rebuildOnline(c *client, t *table) {
	twin, name, retired := cloneTables([]*table{t})[0], t.name, c.fresh("t")+"_"+t.mode()
	twin.name, twin.columns = c.fresh("t")+"_"+t.mode(), append(twin.columns, c.newColumn(t))
	if !c.create(c, twin) {
		return
	}
	c.exec("INSERT INTO %s (%s) SELECT %[2]s FROM %s WHERE n <> 7", twin.name, t.writtenNames(), name)
	if c.exec("%s", c.rename(name, retired, twin.name, name)) {
		*t = *twin
		t.name = name
		c.exec("DROP TABLE %s", retired)
	} else {
		c.exec("DROP TABLE %s", twin.name)
	}
}

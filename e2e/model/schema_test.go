package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// dice is one seeded stream of choices.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

// columnType is a type with some values. In a value, # stands for a random number.
type columnType struct {
	sql    string
	values []string
	// family has the types that a replica can hold in one column of their own kind.
	family string
}

type column struct {
	name string
	columnType
	// generated columns are computed from n.
	generated bool
}

// table is what a client remembers of a table, to write SQL for it. Only the
// source knows the rows.
//
// Each has the columns id, part and n, which keys, partitions and generated
// columns are made of. Any other column may come and go.
type table struct {
	// name ends in the write mode, which is how the sync's settings assign that.
	name    string
	columns []column
	key     []string
	// partitioned tables are divided by ranges of id.
	partitioned bool
	// leaves has the partitions' names, where those are tables.
	leaves []string
	// parent is the table that the column owner refers to, with the key's actions.
	parent, actions string
	// steady tables meet no DDL but TRUNCATE, so the log must be enough for them.
	steady bool
}

const (
	idRange    = 1000
	partitions = 4
)

var (
	writeModes = map[string]string{"mirror": "mirror", "soft": "soft-delete", "history": "history", "log": "log"}
	keys       = [][]string{{"id"}, {"id"}, {"id", "part"}, {"part", "id"}}
	parts      = []string{"'p'", "'q'", "'é'", "''", "'x y'"}
)

func (t *table) mode() string { return t.name[strings.LastIndex(t.name, "_")+1:] }

// isMirror tables may lack a key. They also take any new type as it is, where
// the other modes would fall back to text, which the oracle cannot compare.
func (t *table) isMirror() bool { return t.mode() == "mirror" }

func (t *table) written() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.generated })
}

func (t *table) writtenNames() string {
	return "id, part, n" + join(t.written(), "", func(c column) string { return ", " + c.name })
}

func cloneTables(tables []*table) []*table {
	var clones []*table
	for _, t := range tables {
		clone := *t
		clone.columns, clone.leaves = slices.Clone(t.columns), slices.Clone(t.leaves)
		clones = append(clones, &clone)
	}
	return clones
}

func join[T any](items []T, separator string, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}

func (c column) definition() string {
	if c.generated {
		return c.name + " " + c.sql
	}
	return c.name + " " + c.sql + " NULL"
}

// fresh returns a name that no client has used.
func (c *client) fresh(prefix string) string {
	c.names++
	return fmt.Sprint(prefix, c.name, c.names)
}

func (c *client) newColumn(t *table) column {
	// PostgreSQL 18 cannot publish a table that has a generated column and no key.
	if c.oneIn(12) && (t.key != nil || !t.steady) {
		return column{name: c.fresh("g"), columnType: columnType{sql: pick(c.dice, c.generated...)}, generated: true}
	}
	types := c.types
	if !t.steady {
		types = slices.Concat(types, c.alterableTypes)
	}
	return column{name: c.fresh("c"), columnType: pick(c.dice, types...)}
}

func (c *client) newTable(name string, steady bool) *table {
	t := &table{name: name, steady: steady, key: pick(c.dice, keys...)}
	if t.isMirror() && c.oneIn(2) {
		t.key = nil
	}
	t.partitioned = c.oneIn(4)
	for range 2 + c.IntN(5) {
		t.columns = append(t.columns, c.newColumn(t))
	}
	if c.oneIn(2) {
		t.columns = append(t.columns, column{name: c.fresh("c"), columnType: c.large})
	}
	return t
}

func (c *client) newTableName() string {
	return c.fresh("t") + "_" + pick(c.dice, "mirror", "mirror", "soft", "history", "log")
}

// definition is what CREATE TABLE has in brackets.
func (t *table) definition() string {
	lines := []string{"id int NOT NULL", "part varchar(10) NOT NULL", "n int"}
	for _, c := range t.columns {
		lines = append(lines, c.definition())
	}
	if t.key != nil {
		lines = append(lines, "PRIMARY KEY ("+strings.Join(t.key, ", ")+")")
	}
	if t.parent != "" {
		lines = append(lines, "FOREIGN KEY (owner) REFERENCES "+t.parent+" (id) "+t.actions)
	}
	return "(" + strings.Join(lines, ", ") + ")"
}

// addTable creates a table and gives it some rows.
func (c *client) addTable(t *table) {
	if c.create(c, t) {
		c.tables = append(c.tables, t)
		c.insertRows(t, 30)
	}
}

// addFamily makes three generations of tables, joined by foreign keys.
func (c *client) addFamily() {
	parent := ""
	for range 3 {
		t := c.newTable(c.newTableName(), true)
		t.key, t.partitioned, t.parent = []string{"id"}, false, parent
		if parent != "" {
			t.actions = "ON DELETE " + pick(c.dice, "CASCADE", "SET NULL") + " ON UPDATE " + pick(c.dice, "CASCADE", "SET NULL")
			t.columns = append(t.columns, column{name: "owner", columnType: columnType{
				sql: "int", values: []string{"(SELECT min(id) FROM " + parent + " WHERE id >= # % 1000)"},
			}})
		}
		c.addTable(t)
		parent = t.name
	}
}

// Package dialect holds what differs between warehouses in SQL text: quoting,
// type names, limits and a few statements. It is pure and imports no driver.
// Replication and transformations share it.
package dialect

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sqltext"
)

// Dialect is one warehouse's SQL. Each has a file in this package.
type Dialect struct {
	Name string
	// DefaultSchema is where an unqualified name points.
	DefaultSchema string
	// MaxName is the longest identifier, in bytes.
	MaxName int
	// Fold maps names that the warehouse cannot tell apart to the same text.
	Fold func(name string) string
	// Usual gives a name the case that needs no quotes.
	Usual func(name string) string
	// Quote makes an identifier of any text that Legal leaves as it is.
	Quote func(name string) string
	// Literal makes a string constant of any text.
	Literal func(text string) string
	// TypeName declares a column.
	TypeName func(change.Type) string
	// Unfit calls report for each value that a column of the vector's type
	// cannot hold.
	Unfit func(v *change.Vector, report func(row int, reason string))
	// Same is a condition, fit for a hash join, that two expressions of a type
	// are both NULL or the very same value: -0 is not 0, nor a month 30 days.
	Same func(a, b string, t change.Type) string
	// Cast converts an expression to a type that holds its values. It accepts
	// any other pair of types too, for a table that has been emptied.
	Cast func(expression string, from, to change.Type) string
	// Widens reports whether a Native type keeps all values of an earlier type.
	// It is nil where Native types are not declared.
	Widens func(from, to change.Type) bool
	// Replace returns the statements that replace a table, or create it,
	// with a query's result. They run in one transaction.
	Replace func(table, query string) []string
	// Describe returns a query with a row for each column of a table or view,
	// in order, and none if there is no such thing. The fields are those of
	// [DescribedName] and the constants after it.
	Describe func(table change.Name) string
	// JSONField is a member of a JSON object as a type, or NULL. The member is
	// the value's text form, as a number or a string.
	JSONField func(object, name string, t change.Type) string
	// Lexicon says how its SQL is cut into tokens.
	Lexicon sqltext.Lexicon
	// Functions and Statements serve jobs.
	Functions  Functions
	Statements Statements
	// Databases means that further databases can be named. Database is its own, if that is known.
	Databases bool
	Database  string
	// AfterCreate, if set, returns a statement that each new table needs.
	AfterCreate func(table string) string
	// SinkSettings, if set, is a statement that starts each session of a sink.
	SinkSettings string
	// Bytewise follows the type of a text column that has to sort by its bytes.
	Bytewise string
	// BeginSnapshot begins a transaction that reads as of one commit, where
	// BEGIN does not.
	BeginSnapshot string
	// Savepoints means that a transaction can return to one after an error.
	Savepoints bool
	// RowID is the pseudo-column that tells equal rows apart.
	RowID string
	// SystemColumns are names that a table's own columns must avoid.
	SystemColumns []string
	// ViewsBindByName means that views survive when a table is dropped and
	// another takes its name.
	ViewsBindByName bool
	// DeletesPinMemory means that each table with deleted rows takes memory
	// that the warehouse cannot spill.
	DeletesPinMemory bool
	// IndexKeys means that merging needs an index on the key, and statistics.
	IndexKeys bool
	// CostlyDDL means that each table created or dropped leaves waste in the
	// catalog, and holds scarce locks until the commit.
	CostlyDDL bool
	// Cloud is nil for a warehouse that has locks, and transactions of any kind and length.
	Cloud *Cloud

	// legal changes a name as far as the warehouse demands.
	legal func(name string, of Part) string
	// equal and apart are set where = and GROUP BY would confuse or refuse values.
	equal func(a, b string, t change.Type) string
	apart func(expression string, t change.Type) string
	// spell writes a value that the warehouse would misread in its usual text.
	spell func(v *change.Vector, row int) string
	// catalogOf returns the catalog that must precede a schema's name, if any.
	catalogOf func(schema string) string
}

var all = map[string]*Dialect{}

// register makes a dialect known by its name, which is also the scheme of its warehouse's URLs.
func register(d *Dialect) *Dialect {
	all[d.Name] = d
	return d
}

// CloudNames are those of the cloud warehouses' dialects, in order.
func CloudNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].Cloud == nil })
}

// Named returns a dialect by name.
func Named(name string) (*Dialect, error) {
	if d, ok := all[strings.ToLower(name)]; ok {
		return d, nil
	}
	return nil, fault.Usagef("unknown dialect %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
}

// Part says what a name is of.
type Part uint8

// The parts.
const (
	OfSchema Part = iota
	OfTable
	OfColumn
)

// Legal returns the name that the warehouse would keep for a wanted one, but for its length.
func (d *Dialect) Legal(name string, of Part) string {
	if d.legal == nil {
		return name
	}
	return d.legal(name, of)
}

// Equal is a condition, fit for a hash join, that two fields of a key are the same. Neither is NULL.
func (d *Dialect) Equal(a, b string, t change.Type) string {
	if d.equal != nil {
		if condition := d.equal(a, b, t); condition != "" {
			return condition
		}
	}
	return a + " = " + b
}

// Apart lists what to group or partition by, so that only the very same values go together.
func (d *Dialect) Apart(expression string, t change.Type) string {
	if d.apart != nil {
		return d.apart(expression, t)
	}
	return d.Cast(expression, t, textType) // some types have no equality
}

var textType = change.Type{Kind: change.Text}

// Schema quotes a schema's name.
func (d *Dialect) Schema(schema string) string {
	if d.catalogOf != nil {
		if catalog := d.catalogOf(schema); catalog != "" {
			return d.Quote(catalog) + "." + d.Quote(schema)
		}
	}
	return d.Quote(schema)
}

// Table quotes a table's name, with its schema if it has one.
func (d *Dialect) Table(name change.Name) string {
	if name.Schema == "" {
		return d.Quote(name.Table)
	}
	return d.SchemaOf(name) + "." + d.Quote(name.Table)
}

// Constant renders row i of a vector as an SQL constant of its type.
func (d *Dialect) Constant(v *change.Vector, i int) string {
	text := "NULL"
	switch state := v.States[i]; {
	case state == change.Value && d.spell != nil:
		text = d.Literal(d.spell(v, i))
	case state == change.Value, state == change.Outlier:
		text = d.Literal(v.Text(i))
	}
	return d.Cast(text, textType, v.Type)
}

func doubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// spellNUL takes zero bytes out of a string constant, where they would end the
// statement. Reopen starts the constant's next piece.
func spellNUL(literal, reopen string) string {
	if !strings.Contains(literal, "\x00") {
		return literal
	}
	return "(" + strings.ReplaceAll(literal, "\x00", "' || chr(0) || "+reopen) + ")"
}

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

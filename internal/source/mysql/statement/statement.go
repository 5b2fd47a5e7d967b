// Package statement tells what a statement in MySQL's or MariaDB's log does to
// tables. It is no parser: it knows the few forms that leave stored values
// alone, and of any other says only which tables it may have changed.
package statement

import (
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// Kind is the class of a statement.
type Kind uint8

// The kinds.
const (
	// Define is DDL, or anything else with no effect beyond its Effects.
	Define Kind = iota
	// Write may change rows, and through triggers those of any table.
	Write
	Truncate
	DropSchema
	Begin
	Commit
	Rollback
	Savepoint
	RollbackTo
	XAStart
	XAEnd
	XACommit
	XARollback
)

// Statement is what a statement does.
type Statement struct {
	Kind Kind
	// Name is that of the savepoint, XA transaction or database.
	Name string
	// Table is the table of a Truncate, or of a Write that plainly has just one.
	Table   change.Name
	Effects []Effect
}

// Effect is what DDL does to the table of one name.
type Effect struct {
	Table change.Name
	// Doubt, if set, says how stored values may have changed. Columns that
	// are only added or dropped do not count.
	Doubt string
	// Opaque says that Edits do not tell what became of the columns.
	Opaque bool
	Edits  []Edit
}

// Dropped is the effect on a table of dropping it, or its database.
func Dropped(table change.Name) Effect { return replaced(table, dropped) }

// Removes reports whether no table of the name is left.
func (e Effect) Removes() bool { return e.Doubt == dropped || e.Doubt == renamedAway }

func replaced(table change.Name, how string) Effect {
	return Effect{Table: table, Doubt: how, Opaque: true}
}

// Read classifies a statement, which is in UTF-8.
func Read(text string, session Session) Statement {
	s := newScanner(text, session)
	for s.accept("SET", "STATEMENT") {
		s.skipTo("FOR")
	}
	if s.done() {
		return Statement{}
	}
	switch strings.ToUpper(s.take().text) {
	case "BEGIN":
		return Statement{Kind: Begin}
	case "COMMIT":
		return Statement{Kind: Commit}
	case "SAVEPOINT":
		return Statement{Kind: Savepoint, Name: s.take().text}
	case "ROLLBACK":
		if s.skipTo("TO") {
			return Statement{Kind: RollbackTo, Name: s.take().text}
		}
		return Statement{Kind: Rollback}
	case "XA":
		return s.xa()
	case "TRUNCATE":
		s.accept("TABLE")
		return Statement{Kind: Truncate, Table: s.table()}
	case "CREATE":
		return s.create()
	case "ALTER":
		return Statement{Effects: s.alter()}
	case "DROP":
		return s.drop()
	case "RENAME":
		return Statement{Effects: s.rename()}
	case "REPAIR":
		s.skipAny("NO_WRITE_TO_BINLOG", "LOCAL", "TABLE", "TABLES")
		return Statement{Effects: s.each("it was repaired")}
	case "GRANT", "REVOKE", "FLUSH", "ANALYZE", "OPTIMIZE", "RELEASE", "INSTALL", "UNINSTALL":
		return Statement{}
	case "SET":
		if s.next.is("PASSWORD", "DEFAULT") {
			return Statement{}
		}
	case "INSERT", "REPLACE":
		s.skipAny("LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO")
		return Statement{Kind: Write, Table: s.table()}
	case "UPDATE":
		if table := s.table(); s.next.is("SET") {
			return Statement{Kind: Write, Table: table}
		}
	case "DELETE":
		s.accept("FROM")
		if table := s.table(); s.done() || s.next.is("WHERE") {
			return Statement{Kind: Write, Table: table}
		}
	}
	return Statement{Kind: Write}
}

// xa relies on the one form in which servers log the name: X'..',X'..',1.
func (s *scanner) xa() Statement {
	kinds := map[string]Kind{"START": XAStart, "END": XAEnd, "COMMIT": XACommit, "ROLLBACK": XARollback}
	kind, known := kinds[strings.ToUpper(s.next.text)]
	if !known {
		return Statement{Kind: Write}
	}
	name, _, _ := strings.Cut(strings.TrimSpace(s.rest), " ")
	return Statement{Kind: kind, Name: name}
}

func (s *scanner) create() Statement {
	replace := s.accept("OR", "REPLACE")
	switch {
	case replace && (s.accept("DATABASE") || s.accept("SCHEMA")):
		return Statement{Kind: DropSchema, Name: s.take().text}
	case s.accept("TABLE"):
		// With IF NOT EXISTS it is logged even if it did nothing. If it did
		// something, what removed the last table of the name has told.
		var created Statement
		if !s.accept("IF", "NOT", "EXISTS") {
			created.Effects = []Effect{replaced(s.table(), "it was created anew")}
		}
		if s.skipTo("SELECT") {
			created.Kind = Write
		}
		return created
	}
	s.skipAny("UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR")
	return s.index()
}

func (s *scanner) index() Statement {
	if s.accept("INDEX") && s.skipTo("ON") {
		return Statement{Effects: []Effect{{Table: s.table()}}}
	}
	return Statement{}
}

func (s *scanner) drop() Statement {
	switch {
	case s.accept("DATABASE"), s.accept("SCHEMA"):
		s.accept("IF", "EXISTS")
		return Statement{Kind: DropSchema, Name: s.take().text}
	case s.accept("TABLE"), s.accept("TABLES"):
		s.accept("IF", "EXISTS")
		return Statement{Effects: s.each(dropped)}
	}
	return s.index()
}

// each reads a list of tables.
func (s *scanner) each(how string) (effects []Effect) {
	for more := true; more; more = s.accept(",") {
		effects = append(effects, replaced(s.table(), how))
	}
	return effects
}

const (
	dropped     = "it was dropped"
	renamedAway = "it was renamed"
	renamedOver = "another table was renamed to its name"
)

func (s *scanner) rename() (effects []Effect) {
	if !s.accept("TABLE") && !s.accept("TABLES") {
		return nil
	}
	s.accept("IF", "EXISTS")
	for more := true; more; more = s.accept(",") {
		effects = append(effects, replaced(s.table(), renamedAway))
		s.skipTo("TO")
		effects = append(effects, replaced(s.table(), renamedOver))
	}
	return effects
}

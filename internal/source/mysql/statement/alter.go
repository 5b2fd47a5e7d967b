package statement

import (
	"cmp"
	"slices"
	"strings"
)

// Edit is what one clause of ALTER TABLE does to a column.
type Edit struct {
	// Old is empty for a column that is added, and New for one that is dropped.
	Old, New string
	// Retyped says that the clause gives the column a whole new definition.
	Retyped bool
	// Type is the new type without its size, if it is a number or a time. Other
	// types depend on more than the statement says.
	Type string
	// Optional says that the clause has IF EXISTS or IF NOT EXISTS.
	Optional bool
	// First and After move the column.
	First bool
	After string
}

// alteration is an ALTER TABLE being read.
type alteration struct {
	*scanner
	Effect
	// others are tables that it renames this one to, or trades rows with.
	others []Effect
}

func (s *scanner) alter() []Effect {
	s.skipAny("ONLINE", "OFFLINE")
	ignore := s.accept("IGNORE")
	s.skipAny("ONLINE")
	if !s.accept("TABLE") {
		return nil
	}
	s.accept("IF", "EXISTS")
	a := alteration{scanner: s, Effect: Effect{Table: s.table()}}
	if ignore {
		a.Doubt = "ALTER IGNORE may have removed rows"
	}
	if s.accept("WAIT") {
		s.take()
	}
	s.accept("NOWAIT")
	for more := !s.done(); more; more = s.accept(",") {
		a.clause()
	}
	if !s.done() && !s.next.is(";") {
		a.unknown()
	}
	return append([]Effect{a.Effect}, a.others...)
}

func (a *alteration) unknown() {
	a.Doubt, a.Opaque = "it was altered in a way that may change its values", true
}

// harmless are the table options that leave rows alone.
var harmless = []string{
	"ALGORITHM", "LOCK", "COMMENT", "AUTO_INCREMENT", "ROW_FORMAT", "KEY_BLOCK_SIZE",
	"STATS_PERSISTENT", "STATS_AUTO_RECALC", "STATS_SAMPLE_PAGES", "COMPRESSION", "ENCRYPTION",
}

var indexWords = []string{"INDEX", "KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "CONSTRAINT", "CHECK", "FOREIGN", "PRIMARY"}

func (a *alteration) clause() {
	ahead := *a.scanner
	verb, object := ahead.take(), ahead.take()
	switch {
	case object.is("PARTITION", "PARTITIONING") || verb.is("PARTITION") || verb.is("CONVERT") && object.is("TABLE"):
		a.partitions(verb.is("ADD", "ANALYZE", "OPTIMIZE", "CHECK"))
	case verb.is("ADD", "DROP", "ALTER", "RENAME") && object.is(indexWords...), verb.is("ENABLE", "DISABLE") && object.is("KEYS"):
		a.rest()
	case verb.is("ADD", "DROP") && object.is("SYSTEM", "PERIOD") && ahead.next.is("VERSIONING", "FOR"):
		a.unknown()
		a.rest()
	case a.accept("ADD"):
		a.add()
	case a.accept("DROP"):
		optional := a.columnLead()
		a.Edits = append(a.Edits, Edit{Old: a.take().text, Optional: optional})
		a.rest()
	case verb.is("ALTER"): // its default or visibility
		a.take()
		optional, name := a.columnLead(), a.take().text
		a.Edits = append(a.Edits, Edit{Old: name, New: name, Optional: optional})
		a.rest()
	case verb.is("MODIFY", "CHANGE"), verb.is("RENAME") && object.is("COLUMN"):
		a.redefine(a.take())
	case a.accept("RENAME"):
		a.skipAny("TO", "AS", "=")
		a.Doubt, a.Opaque = renamedAway, true
		a.others = append(a.others, replaced(a.table(), renamedOver))
	default:
		a.options()
	}
}

func (a *alteration) options() {
	for {
		switch {
		case a.accept("FORCE"):
		case a.accept("ENGINE"):
			if a.accept("="); !a.take().is("InnoDB") {
				a.Doubt = "its storage engine was changed"
			}
		case a.next.is(harmless...):
			a.take()
			a.accept("=")
			a.take()
		default:
			if len(a.rest()) > 0 {
				a.unknown()
			}
			return
		}
	}
}

// partitions reads to the end of the statement, since a list of partitions has
// commas of its own.
func (a *alteration) partitions(keepsRows bool) {
	const how = "a partition was dropped, emptied, exchanged or rebuilt"
	if !keepsRows {
		a.Doubt = how
	}
	for a.skipTo("TABLE") {
		a.others = append(a.others, replaced(a.table(), how))
	}
}

// columnLead takes what may stand before a column's name.
func (a *alteration) columnLead() (optional bool) {
	a.accept("COLUMN")
	return a.accept("IF", "EXISTS") || a.accept("IF", "NOT", "EXISTS")
}

func (a *alteration) add() {
	optional := a.columnLead()
	listed := a.accept("(")
	for more := true; more; more = listed && a.accept(",") {
		if a.next.is(indexWords...) {
			a.rest()
		} else {
			a.place(Edit{New: a.take().text, Retyped: true, Optional: optional})
		}
	}
	if listed {
		a.accept(")")
	}
}

func (a *alteration) redefine(verb token) {
	edit := Edit{Optional: a.columnLead(), Old: a.take().text, Retyped: !verb.is("RENAME")}
	a.Doubt = "column " + edit.Old + " was redefined"
	if edit.New = edit.Old; !verb.is("MODIFY") {
		a.accept("TO")
		edit.New = a.take().text
	}
	if edit.New != edit.Old {
		a.Doubt = "column " + edit.Old + " was renamed to " + edit.New
	}
	a.place(edit)
}

// place reads the rest of a column's definition, for its type and where it goes.
func (a *alteration) place(edit Edit) {
	tokens := a.rest()
	edit.Type = plainType(tokens)
	switch {
	case len(tokens) > 1 && tokens[len(tokens)-2].is("AFTER"):
		edit.After = tokens[len(tokens)-1].text
	case len(tokens) > 0 && tokens[len(tokens)-1].is("FIRST"):
		edit.First = true
	}
	a.Edits = append(a.Edits, edit)
}

func plainType(definition []token) string {
	if len(definition) == 0 || !definition[0].is("TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "BOOL", "BOOLEAN",
		"DECIMAL", "NUMERIC", "FLOAT", "DOUBLE", "DATE", "DATETIME", "TIMESTAMP", "TIME") {
		return ""
	}
	name := strings.ToLower(definition[0].text)
	name = cmp.Or(synonyms[name], name)
	if slices.ContainsFunc(definition, func(t token) bool { return t.is("UNSIGNED", "ZEROFILL") }) {
		name += " unsigned"
	}
	return name
}

var synonyms = map[string]string{"integer": "int", "bool": "tinyint", "boolean": "tinyint", "numeric": "decimal"}

// rest takes the rest of a clause, and returns its tokens outside brackets.
func (a *alteration) rest() []token {
	tokens := a.item()
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(tokens, func(t token) bool { return t.is(keywords...) })
	}
	switch {
	case has("PARTITION", "PARTITIONING", "VERSIONING"): // these may follow without a comma
		a.unknown()
	case has("PRIMARY"): // it turns NULLs into zeros
		a.Doubt = "its key has changed"
	case has("REFERENCES") && has("CASCADE", "SET"):
		a.Doubt = "it was given a foreign key that cascades"
	}
	return tokens
}

// item takes one item of a list, and returns its tokens outside brackets.
func (s *scanner) item() (tokens []token) {
	for depth := 0; !s.done() && (depth > 0 || !s.next.is(",", ")", ";")); {
		switch t := s.take(); {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0:
			tokens = append(tokens, t)
		}
	}
	return tokens
}

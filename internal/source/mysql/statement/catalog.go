package statement

import "github.com/millrace/millrace/internal/change"

// Labels reads those of a type as the catalog prints it: enum('a','b').
func Labels(columnType string) (labels []string) {
	for s := newScanner(columnType, Session{}); !s.done(); {
		if t := s.take(); t.kind == literal {
			labels = append(labels, t.text)
		}
	}
	return labels
}

// Action is what a foreign key does to a row when its parent changes.
type Action uint8

// The actions.
const (
	Restrict Action = iota
	Cascade
	// Reset is SET NULL or SET DEFAULT.
	Reset
)

// ForeignKey is a table's reference to a parent.
type ForeignKey struct {
	Columns            []string
	Parent             change.Name
	ParentColumns      []string
	OnDelete, OnUpdate Action
}

// ForeignKeys reads those in the output of SHOW CREATE TABLE, which has every
// name in quotes.
func ForeignKeys(definition, schema string) (keys []ForeignKey) {
	s := newScanner(definition, Session{Schema: schema})
	for s.skipTo("FOREIGN") {
		s.accept("KEY")
		key := ForeignKey{Columns: s.names()}
		s.accept("REFERENCES")
		key.Parent, key.ParentColumns = s.table(), s.names()
		for !s.done() && !s.next.is(",", ")") {
			switch {
			case s.accept("ON", "DELETE"):
				key.OnDelete = s.action()
			case s.accept("ON", "UPDATE"):
				key.OnUpdate = s.action()
			default:
				s.take()
			}
		}
		keys = append(keys, key)
	}
	return keys
}

func (s *scanner) names() (names []string) {
	for more := s.accept("("); more; more = s.accept(",") {
		names = append(names, s.take().text)
	}
	s.accept(")")
	return names
}

func (s *scanner) action() Action {
	switch {
	case s.accept("CASCADE"):
		return Cascade
	case s.accept("SET"):
		return Reset
	default:
		return Restrict
	}
}

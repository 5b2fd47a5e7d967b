package translate

import (
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/lists"
)

// kind is what the text shows of an expression's type.
type kind uint8

const (
	unknown kind = iota
	null
	boolean
	text
	binary
	variant
	interval // with hours or less
	period   // an interval of whole days, months or years

	whole
	decimal
	float
	number // one of the three

	date
	clock
	timestamp
	zoned
	moment // one of the four
)

func (k kind) isNumber() bool { return k >= whole && k <= number }

func (k kind) isMoment() bool { return k >= date }

// node is an expression that has been read, and its translation.
type node struct {
	lead, sql string
	kind      kind
	// constant marks a string or a number, and value holds it.
	constant bool
	value    string
	// column is set if the expression is only a column's name.
	column *path
	// native marks the result of a function that only DuckDB has.
	native bool
	// row marks several values in parentheses.
	row bool
	// instant is the moment that a CONVERT_TIMEZONE shows as a wall clock.
	instant string
	// label is the name before the => of an argument.
	label string
}

func (n node) String() string { return n.lead + n.sql }

// argument leaves out plain space before the node, but not a line break or a comment.
func (n node) argument() string {
	if strings.Trim(n.lead, " ") == "" {
		return n.sql
	}
	return n.String()
}

func (n node) isString() bool { return n.constant && n.kind == text }

func (n node) isValue() bool { return !n.row && !n.native }

func (n node) integer() (int, bool) {
	i, err := strconv.Atoi(n.value)
	return i, n.constant && err == nil
}

// wrap puts the node where a template has $1.
func (n node) wrap(k kind, template string) node {
	before, after, _ := strings.Cut(template, "$1")
	return node{lead: n.lead, sql: before + n.sql + after, kind: k}
}

// fill puts arguments where a template has $1 to $9, and all of them for $*.
func fill(k kind, template string, args ...node) node {
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		switch rest := template[i:]; {
		case strings.HasPrefix(rest, "$*"):
			out.WriteString(joined(args, ", "))
			i++
		case len(rest) > 1 && rest[0] == '$' && rest[1] >= '1' && rest[1] <= '9':
			out.WriteString(args[rest[1]-'1'].argument())
			i++
		default:
			out.WriteByte(rest[0])
		}
	}
	return node{sql: out.String(), kind: k}
}

func joined(args []node, separator string) string { return lists.Join(args, separator, node.argument) }

func stringNode(value string) node {
	return node{sql: literal(value), kind: text, constant: true, value: value}
}

func integerNode(i int) node {
	return node{sql: strconv.Itoa(i), kind: whole, constant: true, value: strconv.Itoa(i)}
}

func numberNode(value string) node {
	n := node{sql: value, kind: whole, constant: true, value: value}
	if strings.ContainsAny(value, "eE") {
		n.kind = float
	} else if strings.Contains(value, ".") {
		n.kind = decimal
	}
	return n
}

// once lets a body name a value many times, though it is evaluated once.
func once(k kind, value node, body func(name string) string) node {
	if value.column != nil || value.constant {
		return node{sql: "(" + body(value.sql) + ")", kind: k}
	}
	return node{sql: "invoke(lambda _it: " + body("_it") + ", " + value.argument() + ")", kind: k}
}

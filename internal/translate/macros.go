package translate

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/sqltext"
)

//go:embed macros.sql
var macroSource string

const macroPrefix = "sf_"

// macro is one definition of macros.sql.
type macro struct {
	parameters []string
	body       []piece
	// binds is set if the body cannot take any expression for a parameter: it
	// would repeat it, or put it where aggregates and subqueries cannot stand.
	binds bool
}

// piece is a token, or a call of a macro.
type piece struct {
	sqltext.Token
	macro *macro
	args  [][]piece
}

// macros are by name. Each calls only those above it in the file.
var macros = sync.OnceValue(func() map[string]*macro {
	all := map[string]*macro{}
	for _, statement := range sqltext.Split(macroSource) {
		_, definition, _ := strings.Cut(statement, "CREATE MACRO ")
		head, body, _ := strings.Cut(definition, " AS")
		names := sqltext.Names(head)
		m := &macro{parameters: names[1:], body: pieces(strings.Join(strings.Fields(body), " "), all)}
		seen := map[string]bool{}
		for _, name := range sqltext.Names(body) {
			m.binds = m.binds || name == "lambda" || name == "try" || seen[name]
			seen[name] = name != "model" && slices.Contains(m.parameters, name)
		}
		all[names[0]] = m
	}
	return all
})

// pieces finds the calls of macros in SQL.
func pieces(sql string, known map[string]*macro) []piece {
	tokens := slices.Collect(sqltext.Tokens(sql))
	var read func(inCall bool, depth int) []piece
	read = func(inCall bool, depth int) (all []piece) {
		for open := 0; len(tokens) > 0; {
			t := tokens[0]
			if inCall && open == 0 && (t.Is(",") || t.Is(")")) {
				break
			}
			next := piece{Token: t}
			switch tokens = tokens[1:]; {
			case t.Is("(") || t.Is("[") || t.Is("{"):
				open++
			case t.Is(")") || t.Is("]") || t.Is("}"):
				open--
			case known[t.Text] != nil && len(tokens) > 0 && tokens[0].Is("(") && depth < 16*maxDepth:
				for next.macro = known[t.Text]; len(tokens) > 0 && !tokens[0].Is(")"); {
					tokens = tokens[1:]
					next.args = append(next.args, read(true, depth+1))
				}
				tokens = tokens[min(1, len(tokens)):]
			}
			all = append(all, next)
		}
		return all
	}
	return read(false, 0)
}

// Prelude implements sqltext.Language.
func (Snowflake) Prelude(translated string, stored bool) (statements []string) {
	create := "CREATE OR REPLACE TEMP MACRO "
	if stored {
		create = "CREATE OR REPLACE MACRO "
	}
	defined := map[string]bool{}
	for _, token := range sqltext.Code(translated) {
		if m := macros()[token.Text]; m != nil && !defined[token.Text] {
			defined[token.Text] = true
			statements = append(statements, create+token.Text+"("+strings.Join(m.parameters, ", ")+") AS "+m.standalone())
		}
	}
	return statements
}

// standalone writes the body with no calls of other macros. The values x and y
// are evaluated once. Other parameters stay in place, since some must be constants.
func (m *macro) standalone() string {
	call := piece{macro: m}
	for _, name := range m.parameters {
		argument := []piece{{Token: sqltext.Token{Kind: sqltext.String, Text: name}}}
		if name == "x" || name == "y" {
			argument = pieces("("+name+")", nil)
		}
		call.args = append(call.args, argument)
	}
	var w inliner
	w.call(call, nil)
	// DuckDB checks a body before it knows the arguments' types, unless a function asks for them.
	return typeOfParameter.ReplaceAllString(w.out.String(), "typeof(cast_to_type(NULL, $1))")
}

var typeOfParameter = regexp.MustCompile(`typeof\((replace_type\((?:_x|_y|model), NULL, 0\))\)`)

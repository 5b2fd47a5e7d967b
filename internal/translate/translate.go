// Package translate turns Snowflake's SQL into DuckDB's, with Snowflake's
// results. It sees no warehouse, and so no column's type, until Fit adapts a
// statement to the table that it is about to write.
//
// One recursive descent reads the tokens and writes the translation, keeping
// the space and comments between them. Where the result depends on a type that
// the text does not show, it calls a macro of macros.sql, which DuckDB reduces
// to one of its branches when it plans the query. No operand is written twice,
// except by an aggregate; Inline keeps that true when it writes the macros out.
//
// What Snowflake has and this package cannot match is an error that names it.
// What Snowflake does not have at all passes through to DuckDB.
package translate

import (
	"errors"
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

// Snowflake is the sqltext.Language of Snowflake's SQL on DuckDB.
type Snowflake struct {
	// Database is the name by which the SQL knows the warehouse's own database,
	// and Schema that database's default schema. Either may be blank.
	Database, Schema string
}

var _ sqltext.Language = Snowflake{}

// Lexicon implements sqltext.Language.
func (Snowflake) Lexicon() sqltext.Lexicon { return sqltext.Snowflake }

// Split implements sqltext.Language.
func (Snowflake) Split(script string) []string { return sqltext.Snowflake.Split(script) }

// Statement implements sqltext.Language.
func (s Snowflake) Statement(statement string) ([]string, error) {
	return parse(s, statement, (*parser).wholeStatement)
}

// Query implements sqltext.Language.
func (s Snowflake) Query(query string) (string, error) {
	return parse(s, query, func(p *parser) string {
		sql := p.query(true)
		p.skip(";")
		return sql + p.end()
	})
}

// Expression implements sqltext.Language.
func (s Snowflake) Expression(expression string) (string, error) {
	return parse(s, expression, func(p *parser) string { return p.expression().String() + p.end() })
}

// refusal is the panic by which the parser gives up.
type refusal string

func parse[T any](s Snowflake, text string, read func(*parser) T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = errors.New(string(cause))
		default:
			panic(cause)
		}
	}()
	return read(newParser(s, strings.TrimSpace(text), 0)), nil
}

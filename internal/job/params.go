package job

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/expr"
)

// Params are the checked and expanded parameters of a component, or the cells
// of one row. Asking for a key that is not set gives the zero value.
type Params struct {
	// Timeout limits a step's time, unless it is zero.
	Timeout time.Duration

	at     place
	values map[string]value
}

type value struct {
	at     place
	text   string
	isSQL  bool
	list   []string
	rows   []Params
	matrix [][]string
	// fromGrid marks rows that a grid gave, which may rightly be none.
	fromGrid bool
	// isFragment marks SQL that is an expression. nulls are a matrix's cells that are null in YAML.
	isFragment bool
	nulls      [][]string
	// pending is explained at Pending. varies marks any use of a variable.
	pending, varies, assigns bool
	taint                    expr.Taint
}

// Taint is the worst of the values that went into a field.
func (p Params) Taint(key string) expr.Taint { return p.values[key].taint }

func (v value) isEmpty() bool {
	return v.text == "" && len(v.list)+len(v.rows)+len(v.matrix) == 0 && !v.pending && !v.fromGrid
}

// Has reports whether a field is set, if only to a grid without rows.
func (p Params) Has(key string) bool { return !p.values[key].isEmpty() }

// Pending reports, before the run, that one of the fields depends on a value
// that only the run will know, and so is blank. Without keys it asks about all.
func (p Params) Pending(keys ...string) bool {
	for key, v := range p.values {
		if v.pending && (len(keys) == 0 || slices.Contains(keys, key)) {
			return true
		}
	}
	return false
}

// Varies reports whether a field, as a finding names it, depends on a variable.
// For "" it asks about all.
func (p Params) Varies(field string) bool {
	key, cell, _ := strings.Cut(field, ".")
	for name, v := range p.values {
		switch {
		case key != "" && key != name && key != v.at.field:
		case cell == "" || v.fromGrid:
			if v.varies {
				return true
			}
		case slices.ContainsFunc(v.rows, func(row Params) bool { return row.Varies(cell) }):
			return true
		}
	}
	return false
}

// assigned adds the names of the variables that the step sets, or "" for one
// that only the run will know.
func (p Params) assigned(names map[string]bool) {
	for _, v := range p.values {
		for _, row := range v.rows {
			row.assigned(names)
		}
		if !v.assigns {
			continue
		}
		if v.text != "" || v.pending {
			names[v.text] = true
		}
		for _, name := range v.list {
			names[name] = true
		}
	}
}

// Int returns an Integer field.
func (p Params) Int(key string) int64 {
	n, _ := strconv.ParseInt(p.values[key].text, 10, 64) // unset gives zero
	return n
}

// Matrix returns a Matrix field.
func (p Params) Matrix(key string) [][]string { return p.values[key].matrix }

// Text returns a scalar. A choice comes in the spelling that the spec gives first.
func (p Params) Text(key string) string { return p.values[key].text }

// Flag returns a Flag field.
func (p Params) Flag(key string) bool { return p.values[key].text == yes }

// List returns a List field.
func (p Params) List(key string) []string { return p.values[key].list }

// Rows returns a Rows field.
func (p Params) Rows(key string) []Params { return p.values[key].rows }

// Block returns a Block field.
func (p Params) Block(key string) Params {
	if rows := p.values[key].rows; len(rows) > 0 {
		return rows[0]
	}
	return Params{at: p.at}
}

// IsSQL tells which of the two an Operand is.
func (p Params) IsSQL(key string) bool { return p.values[key].isSQL }

// FreeSQL returns all the SQL that the user wrote in the parameters.
func (p Params) FreeSQL() []string {
	var texts []string
	for _, v := range p.values {
		if v.isSQL {
			texts = append(texts, v.text)
		}
		for _, row := range v.rows {
			texts = append(texts, row.FreeSQL()...)
		}
	}
	return texts
}

// MapExpressions replaces each SQL expression in the parameters.
func (p Params) MapExpressions(convert func(string) (string, error)) (mistakes Findings) {
	for key, v := range p.values {
		if v.isSQL && v.isFragment && v.text != "" {
			var err error
			if v.text, err = convert(v.text); err != nil {
				mistakes = append(mistakes, p.Errorf(key, "%v", err))
			}
			p.values[key] = v
		}
		for _, row := range v.rows {
			mistakes = append(mistakes, row.MapExpressions(convert)...)
		}
	}
	return mistakes
}

// Keys lists the fields that were bound.
func (p Params) Keys() []string { return slices.Sorted(maps.Keys(p.values)) }

// IsNull reports whether a cell of a Matrix is missing, or null and not "".
func (p Params) IsNull(key string, row, column int) bool {
	nulls := p.values[key].nulls[row]
	return column >= len(nulls) || nulls[column] != ""
}

// Errorf pins an error to a field, or to the whole component if key is "".
func (p Params) Errorf(key, format string, args ...any) Finding {
	at := p.at
	if v, ok := p.values[key]; ok {
		at = v.at
	}
	code := InvalidValue
	for _, arg := range args {
		if err, ok := arg.(error); ok && errors.Is(err, expr.ErrPending) {
			code = Pending
		}
	}
	return at.finding(Error, code, format, args...)
}

package expr

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// globals gives one evaluation its variables, and notes what it met.
type globals struct {
	scope Scope
	vm    *goja.Runtime

	err                 error
	pending, usedSecret bool
	taint               Taint
	// rounded names a whole number that lost digits on its way in.
	rounded string
	// unresolved is a path under sysvar that has not led to a value.
	unresolved string
}

// define leaves out the variables that the expression does not name, since a
// large grid takes time to convert.
func (g *globals) define(names []string) error {
	for _, name := range names {
		var global goja.Value
		switch value, found := g.scope.lookup(name); {
		case found:
			global = g.script(name, value)
			g.usedSecret = g.usedSecret || value.Type == Text && g.scope.HoldsSecret != nil && g.scope.HoldsSecret(value.Text)
		case name == "secret":
			global = g.vm.NewDynamicObject(readOnly(g.secret))
		case name == System:
			global = g.system(System)
		default:
			continue
		}
		// Read-only, so that = in place of == is an error.
		if err := g.vm.GlobalObject().DefineDataProperty(name, global, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_TRUE); err != nil {
			return fmt.Errorf("variable %q has a name that JavaScript reserves: rename it", name)
		}
	}
	return nil
}

func (g *globals) script(name string, v Value) goja.Value {
	g.pending, g.err, g.taint = g.pending || v.Pending, cmp.Or(g.err, v.usable(name)), g.taint.With(v.Taint)
	switch v.Type {
	case Number:
		number, err := strconv.ParseFloat(v.Text, 64)
		if err != nil {
			return goja.Null()
		}
		if math.Abs(number) >= 1<<53 && !strings.ContainsAny(v.Text, "eE") {
			g.rounded = name
		}
		return g.vm.ToValue(number)
	case DateTime:
		return newDate(g.vm, v.Text)
	case Grid:
		grid := g.vm.NewObject()
		for c, column := range v.Columns {
			cells := make([]any, len(v.Rows))
			for r, row := range v.Rows {
				cells[r] = g.script(name, Value{Type: column.Type, Text: row[c]})
			}
			_ = grid.Set(column.Name, g.vm.NewArray(cells...)) // a new object takes any key
		}
		return grid
	default:
		return g.vm.ToValue(v.Text)
	}
}

func (g *globals) secret(name string) goja.Value {
	value, err := g.scope.GetSecret(name)
	g.err, g.usedSecret = cmp.Or(g.err, err), true
	return g.vm.ToValue(value)
}

// system is the object at a path of dotted names, such as sysvar.thisComponent.
func (g *globals) system(path string) goja.Value {
	return g.vm.NewDynamicObject(readOnly(func(key string) goja.Value {
		if key == "toString" || key == "valueOf" {
			return nil
		}
		name := path + "." + key
		if value, found := g.scope.lookup(name); found {
			g.unresolved = ""
			return g.script(name, value)
		}
		g.unresolved = name
		return g.system(name)
	}))
}

// readOnly is an object whose properties cannot be listed or changed.
type readOnly func(key string) goja.Value

func (get readOnly) Get(key string) goja.Value { return get(key) }
func (readOnly) Set(string, goja.Value) bool   { return false }
func (readOnly) Has(string) bool               { return true }
func (readOnly) Delete(string) bool            { return false }
func (readOnly) Keys() []string                { return nil }

package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dop251/goja"
)

// localeMethods has, by class, those that take a locale, and how many arguments come before it.
var localeMethods = map[string]map[string]int{
	"Date":   {"toLocaleString": 0, "toLocaleDateString": 0, "toLocaleTimeString": 0},
	"Number": {"toLocaleString": 0},
	"Array":  {"toLocaleString": 0},
	"String": {"localeCompare": 1, "toLocaleLowerCase": 0, "toLocaleUpperCase": 0},
}

// refuseLocales makes an error of a locale or its options, which the interpreter would ignore.
func (g *guard) refuseLocales(names []string) (err error) {
	for class, methods := range localeMethods {
		for name, before := range methods {
			if !slices.Contains(names, name) {
				continue
			}
			err = errors.Join(err, g.wrap(g.prototypeOf(class), name, func(plain builtin, call goja.FunctionCall) goja.Value {
				g.refuse(len(call.Arguments) > before, fmt.Errorf("%s takes no locale here: use a DATETIME's format(pattern), toFixed or SQL", name))
				return plain(call)
			}))
		}
	}
	return err
}

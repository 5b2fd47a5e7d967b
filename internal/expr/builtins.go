package expr

import (
	"errors"
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// builtin is a function that the interpreter implements, and cannot interrupt.
type builtin = func(goja.FunctionCall) goja.Value

// guardBuiltins wraps those in which one call can ask for any amount of memory.
func (g *guard) guardBuiltins(names []string) error {
	arrays := g.vm.Get("Array").ToObject(g.vm)
	// Any array that becomes text is joined, whatever the expression names.
	err := g.wrap(g.prototypeOf("Array"), "join", g.join)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch {
		case name == "repeat":
			err = errors.Join(err, g.wrap(g.prototypeOf("String"), name, g.repeat))
		case name == "padStart" || name == "padEnd":
			err = errors.Join(err, g.wrap(g.prototypeOf("String"), name, g.pad))
		case name == "flat":
			err = errors.Join(err, g.wrap(g.prototypeOf("Array"), name, g.flat))
		case name == "from":
			err = errors.Join(err, g.wrap(arrays, name, g.from))
		case name != "Array" && strings.Contains(name, "Array") && g.vm.Get(name) != nil:
			err = errors.Join(err, g.guardBuffer(name))
		}
	}
	return err
}

func (g *guard) prototypeOf(class string) *goja.Object {
	return g.vm.Get(class).ToObject(g.vm).Get("prototype").ToObject(g.vm)
}

func (g *guard) wrap(owner *goja.Object, name string, guarded func(builtin, goja.FunctionCall) goja.Value) error {
	plain := owner.Get(name).Export().(builtin)
	return owner.Set(name, func(call goja.FunctionCall) goja.Value { return guarded(plain, call) })
}

func (g *guard) repeat(plain builtin, call goja.FunctionCall) goja.Value {
	g.refuse(call.Argument(0).ToFloat()*float64(textLength(call.This)) > longestText, errLongText)
	return plain(call)
}

func (g *guard) pad(plain builtin, call goja.FunctionCall) goja.Value {
	g.refuse(call.Argument(0).ToFloat() > longestText, errLongText)
	return plain(call)
}

// flat would follow an array that holds itself until the stack ends.
func (g *guard) flat(plain builtin, call goja.FunctionCall) goja.Value {
	if call.Argument(0).ToFloat() > maxCallDepth {
		call.Arguments = []goja.Value{g.vm.ToValue(maxCallDepth)}
	}
	return plain(call)
}

func (g *guard) from(plain builtin, call goja.FunctionCall) goja.Value {
	g.refuse(lengthOf(call.Argument(0)) > longestArray, errLongArray)
	return plain(call)
}

// join counts what inner arrays give too, since one of them may stand in many places.
func (g *guard) join(plain builtin, call goja.FunctionCall) goja.Value {
	if g.joining++; g.joining == 1 {
		g.joined = 0
	}
	defer func() { g.joining-- }()
	g.refuse(g.joining > maxCallDepth, errDeepArray)
	g.refuse(lengthOf(call.This) > longestArray, errLongArray)
	if array, ok := call.This.(*goja.Object); ok && array.ClassName() == "Array" {
		separator := textLength(call.Argument(0))
		g.vm.ForOf(array, func(item goja.Value) bool {
			g.joined += textLength(item) + separator
			return g.joined <= longestText
		})
	}
	g.refuse(g.joined > longestText, errLongText)
	return plain(call)
}

// textLength counts what is not text as one character, since converting it could run the user's code.
func textLength(value goja.Value) int {
	if text, ok := value.(goja.String); ok {
		return text.Length()
	}
	return 1
}

// guardBuffer bounds a constructor such as Uint8Array or ArrayBuffer.
func (g *guard) guardBuffer(name string) error {
	plain := g.vm.Get(name).ToObject(g.vm)
	guarded := g.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
		g.refuse(goja.IsNumber(call.Argument(0)) && call.Argument(0).ToFloat() > longestArray, errLongArray)
		made, err := g.vm.New(plain, call.Arguments...)
		if err != nil {
			panic(err) // which throws it
		}
		return made
	}).ToObject(g.vm)
	return errors.Join(guarded.SetPrototype(plain), guarded.Set("prototype", plain.Get("prototype")), g.vm.Set(name, guarded))
}

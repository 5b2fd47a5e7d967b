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
	texts, arrays := g.prototypeOf("String"), g.prototypeOf("Array")
	// Any array that becomes text is joined, whatever the expression names.
	err := g.wrap(arrays, "join", g.join)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch name {
		case "repeat":
			err = errors.Join(err, g.wrap(texts, name, g.repeat))
		case "padStart", "padEnd":
			err = errors.Join(err, g.wrap(texts, name, g.pad))
		case "replace", "replaceAll":
			err = errors.Join(err, g.wrap(texts, name, g.replace))
		case "split":
			err = errors.Join(err, g.wrap(texts, name, g.split))
		case "concat":
			err = errors.Join(err, g.wrap(texts, name, g.concatTexts), g.wrap(arrays, name, g.concatArrays))
		case "flat":
			err = errors.Join(err, g.wrap(arrays, name, g.flat))
		case "flatMap":
			err = errors.Join(err, g.wrap(arrays, name, g.flatMap))
		case "from":
			err = errors.Join(err, g.wrap(g.global("Array"), name, g.from))
		case "stringify":
			err = errors.Join(err, g.wrap(g.global("JSON"), name, g.stringify))
		case "parse":
			err = errors.Join(err, g.wrap(g.global("JSON"), name, g.parse))
		default:
			if name != "Array" && strings.Contains(name, "Array") && g.vm.Get(name) != nil {
				err = errors.Join(err, g.guardBuffer(name))
			}
		}
	}
	return err
}

func (g *guard) global(name string) *goja.Object { return g.vm.Get(name).ToObject(g.vm) }

func (g *guard) prototypeOf(class string) *goja.Object {
	return g.global(class).Get("prototype").ToObject(g.vm)
}

func (g *guard) wrap(owner *goja.Object, name string, guarded func(builtin, goja.FunctionCall) goja.Value) error {
	plain := owner.Get(name).Export().(builtin)
	return owner.Set(name, func(call goja.FunctionCall) goja.Value { return guarded(plain, call) })
}

func (g *guard) repeat(plain builtin, call goja.FunctionCall) goja.Value {
	g.refuse(call.Argument(0).ToFloat()*textSize(call.This) > longestText, errLongText)
	return plain(call)
}

func (g *guard) pad(plain builtin, call goja.FunctionCall) goja.Value {
	g.refuse(call.Argument(0).ToFloat() > longestText, errLongText)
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
	g.refuse(g.joining > maxCallDepth, errDeepValue)
	g.refuse(lengthOf(call.This) > longestArray, errLongArray)
	if isArray(call.This) {
		separator := textSize(call.Argument(0))
		g.vm.ForOf(call.This, func(item goja.Value) bool {
			g.joined += textSize(item) + separator
			return g.joined <= longestText
		})
	}
	g.refuse(g.joined > longestText, errLongText)
	return plain(call)
}

// textSize counts what is not text as one character, since converting it could run the user's code.
func textSize(value goja.Value) float64 {
	if text, ok := value.(goja.String); ok {
		return float64(text.Length())
	}
	return 1
}

// guardBuffer bounds a constructor such as Uint8Array or ArrayBuffer.
func (g *guard) guardBuffer(name string) error {
	plain := g.global(name)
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

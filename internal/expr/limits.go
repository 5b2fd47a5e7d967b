package expr

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/millrace/millrace/internal/clip"
)

// The interpreter counts no memory, and the process's heap does not tell an
// expression's share from that of a sync beside it. So each value is bounded,
// and the time limit bounds how many there are.
const (
	maxCallDepth = 1000
	// longestSource bounds the compiler, which cannot be interrupted, and whose time grows as the square of a chain.
	longestSource = 16 << 10
	longestText   = 64 << 20
	longestArray  = 5 * MaxGridRows
)

var (
	errLongText  = fmt.Errorf("it would make more than %d MiB of text: check its numbers and loops, or use SQL or a script", longestText>>20)
	errLongArray = fmt.Errorf("it would make an array of more than %d items: check its numbers and loops, or use SQL or a script", longestArray)
	errDeepValue = fmt.Errorf("its arrays or objects are nested more than %d levels deep: check its loops", maxCallDepth)
)

func checkLength(source string) error {
	if len(source) <= longestSource {
		return nil
	}
	return mistake{fmt.Errorf("${%s} is longer than %d KiB: put its data into variables, or use a script", clip.Excerpt(source, 40), longestSource>>10)}
}

// guard holds one interpreter to the limits.
type guard struct {
	vm *goja.Runtime
	// joining counts the joins under way, one for each level of an array, and joined their text.
	joining int
	joined  float64
}

// bound applies the limits to an interpreter for an expression with some names in it.
func bound(vm *goja.Runtime, names []string) error {
	vm.SetMaxCallStackSize(maxCallDepth)
	g := &guard{vm: vm}
	if err := vm.Set(sizeCheck, g.checkSize); err != nil {
		return err
	}
	return errors.Join(g.guardBuiltins(names), g.refuseLocales(names))
}

// refuse throws in the interpreter if a limit is passed.
func (g *guard) refuse(past bool, err error) {
	if past {
		panic(g.vm.NewGoError(err))
	}
}

// checkSize returns its argument. A sum of texts and a new Array(n) take their
// memory only when they are used, so this is early enough for them.
func (g *guard) checkSize(call goja.FunctionCall) goja.Value {
	switch value := call.Argument(0).(type) {
	case goja.String:
		g.refuse(value.Length() > longestText, errLongText)
	case *goja.Object:
		g.refuse(isArray(value) && lengthOf(value) > longestArray, errLongArray)
	}
	return call.Argument(0)
}

func isArray(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	return ok && object.ClassName() == "Array"
}

func lengthOf(value goja.Value) float64 {
	if object, ok := value.(*goja.Object); ok {
		if length := object.Get("length"); length != nil {
			return length.ToFloat()
		}
	}
	return 0
}

package expr

import (
	"encoding/json"
	"strings"

	"github.com/dop251/goja"
)

// The builtins here can repeat one value many times over, so that a check of
// their result would come after the memory has been taken.

// tally returns a function that adds up sizes, and throws once they pass a limit.
func (g *guard) tally(limit float64, err error) func(float64) {
	var sum float64
	return func(size float64) {
		sum += size
		g.refuse(sum > limit, err)
	}
}

// watched wraps a callback so that each of its results is seen. Without a callback, each is the second argument.
func (g *guard) watched(callback goja.Value, see func(call goja.FunctionCall, result goja.Value)) goja.Value {
	function, given := goja.AssertFunction(callback)
	return g.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		result := call.Argument(1)
		if given {
			var err error
			if result, err = function(call.This, call.Arguments...); err != nil {
				panic(err) // which throws it
			}
		}
		see(call, result)
		return result
	})
}

func withArgument(call goja.FunctionCall, index int, value goja.Value) goja.FunctionCall {
	arguments := make([]goja.Value, max(len(call.Arguments), index+1))
	for i := range arguments {
		arguments[i] = call.Argument(i)
	}
	arguments[index] = value
	return goja.FunctionCall{This: call.This, Arguments: arguments}
}

func isFunction(value goja.Value) bool {
	_, is := goja.AssertFunction(value)
	return is
}

func (g *guard) replace(plain builtin, call goja.FunctionCall) goja.Value {
	add, replacement := g.tally(longestText, errLongText), call.Argument(1)
	if isFunction(replacement) {
		return plain(withArgument(call, 1, g.watched(replacement, func(_ goja.FunctionCall, result goja.Value) { add(textSize(result)) })))
	}
	template, _ := replacement.Export().(string)
	whole, sides := textSize(call.This), strings.Count(template, "$`")+strings.Count(template, "$'")
	sizeFor := func(match float64) float64 {
		return textSize(replacement) + float64(sides)*whole + float64(strings.Count(template, "$")-sides)*match
	}
	if (whole+1)*sizeFor(whole) > longestText { // then only a trial tells
		restore := keepLastIndex(call.Argument(0))
		plain(withArgument(call, 1, g.vm.ToValue(func(found goja.FunctionCall) goja.Value {
			add(sizeFor(textSize(found.Argument(0))))
			return g.vm.ToValue("")
		})))
		restore()
	}
	return plain(call)
}

// keepLastIndex returns what undoes a search, which moves a sticky pattern on.
func keepLastIndex(pattern goja.Value) (restore func()) {
	object, ok := pattern.(*goja.Object)
	if !ok || object.ClassName() != "RegExp" {
		return func() {}
	}
	before := object.Get("lastIndex")
	return func() { _ = object.Set("lastIndex", before) } // a frozen one has not moved
}

// split stops just past the limit, where the check of its result refuses it.
func (g *guard) split(plain builtin, call goja.FunctionCall) goja.Value {
	if most := call.Argument(1); textSize(call.This) > longestArray && (goja.IsUndefined(most) || uint32(most.ToInteger()) > longestArray) {
		call = withArgument(call, 1, g.vm.ToValue(longestArray+1))
	}
	return plain(call)
}

func (g *guard) concatTexts(plain builtin, call goja.FunctionCall) goja.Value {
	add := g.tally(longestText, errLongText)
	for _, text := range call.Arguments {
		add(textSize(text))
	}
	return plain(call)
}

func (g *guard) concatArrays(plain builtin, call goja.FunctionCall) goja.Value {
	add := g.tally(longestArray, errLongArray)
	for _, array := range call.Arguments {
		add(lengthOf(array))
	}
	return plain(call)
}

func (g *guard) flatMap(plain builtin, call goja.FunctionCall) goja.Value {
	if add := g.tally(longestArray, errLongArray); isFunction(call.Argument(0)) {
		call = withArgument(call, 0, g.watched(call.Argument(0), func(_ goja.FunctionCall, result goja.Value) { add(lengthOf(result)) }))
	}
	return plain(call)
}

// flat would also follow an array that holds itself until the stack ends.
func (g *guard) flat(plain builtin, call goja.FunctionCall) goja.Value {
	depth := 1.0
	if !goja.IsUndefined(call.Argument(0)) {
		depth = min(call.Argument(0).ToFloat(), maxCallDepth)
	}
	add := g.tally(2*longestArray, errLongArray) // the inner arrays count, as well as their items
	var count func(value goja.Value, depth float64)
	count = func(value goja.Value, depth float64) {
		if !isArray(value) {
			return
		}
		if add(lengthOf(value)); depth >= 1 {
			g.vm.ForOf(value, func(item goja.Value) bool {
				count(item, depth-1)
				return true
			})
		}
	}
	count(call.This, depth)
	return plain(withArgument(call, 0, g.vm.ToValue(depth)))
}

func (g *guard) stringify(plain builtin, call goja.FunctionCall) goja.Value {
	addText, addValues := g.tally(longestText, errLongText), g.tally(longestArray, errLongArray)
	var holders []goja.Value
	counting := withArgument(call, 1, g.watched(call.Argument(1), func(member goja.FunctionCall, value goja.Value) {
		for len(holders) > 0 && holders[len(holders)-1] != member.This {
			holders = holders[:len(holders)-1]
		}
		if _, isObject := value.(*goja.Object); isObject {
			holders = append(holders, value)
		}
		g.refuse(len(holders) > maxCallDepth, errDeepValue)
		addValues(1)
		if addText(textSize(value)); !isArray(member.This) {
			addText(textSize(member.Argument(0)))
		}
	}))
	if text := plain(counting); !isArray(call.Argument(1)) {
		return text
	}
	return plain(call) // a list of keys cannot be given together with a callback
}

// parse would follow brackets until the stack ends.
func (g *guard) parse(plain builtin, call goja.FunctionCall) goja.Value {
	text, _ := call.Argument(0).Export().(string)
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for depth := 0; len(text) > maxCallDepth; {
		token, err := tokens.Token()
		if err != nil { // its end, or a mistake that the parser will name
			break
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		g.refuse(depth > maxCallDepth, errDeepValue)
	}
	return plain(call)
}

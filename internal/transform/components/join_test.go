package components

import "testing"

func TestJoin(t *testing.T) {
	s := newShop(t)
	joined := func(kind, on, mappings string) string {
		return `{type: join, sources: [customers, orders], parameters: {mainTable: orders, mainTableAlias: o,
      joins: [{source: customers, alias: o.c, type: ` + kind + `}], joinExpressions: [` + on + `], columnMappings: [` + mappings + `]}}`
	}
	const on, ids = `'o.customer = "o.c".id'`, "o.id, [o.c.id, who]"
	s.gives(joined("inner", on, ids), "[id who] [[1 1] [2 1] [3 2]]")
	s.gives(joined("Left", on, ids), "[id who] [[1 1] [2 1] [3 2] [4 ]]")
	s.gives(joined("Right", on, ids), "[id who] [[1 1] [2 1] [3 2] [ 3] [ 4]]")
	s.gives(joined("Full", on, ids), "[id who] [[1 1] [2 1] [3 2] [4 ] [ 3] [ 4]]")
	s.gives(joined("Cross", "", "o.id"), "[id] [[1] [1] [1] [1] [2] [2] [2] [2] [3] [3] [3] [3] [4] [4] [4] [4]]")
	s.refuses(joined("Inner", "", ids), "has no condition")
	s.refuses(joined("Inner", on, "o.id, o.c.id"), `two columns are named "id"`)
	s.refuses(joined("Inner", on, "x.id"), "the aliases are o, o.c")
	s.refuses(joined("Inner", "o.nope = 1", ids), "nope")
}

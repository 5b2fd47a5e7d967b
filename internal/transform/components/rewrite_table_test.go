package components

import "testing"

func TestRewriteTableMayReadItselfButNotRaceAnotherWriter(t *testing.T) {
	s := newShop(t)
	s.exec("CREATE TABLE result AS SELECT 1 AS a, 2 AS b")
	s.gives(`{type: table-input, parameters: {targetTable: result, columnNames: b}}`, "[b] [[2]]")
	for _, table := range []string{"orders", "RESULT"} {
		s.refuses(`{type: aggregate, sources: orders, parameters: {groupings: id}}
    Other: {type: rewrite-table, sources: customers, parameters: {targetTable: `+table+`}}`, "use two transformations")
	}
}

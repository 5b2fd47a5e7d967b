package components

import "testing"

func TestTableInput(t *testing.T) {
	s := newShop(t)
	s.exec(`CREATE SCHEMA "a b"`, `CREATE VIEW "a b"."x""y" AS SELECT 1 AS "select ", 2 AS n`)
	s.gives(`{type: table-input, parameters: {schema: a b, targetTable: 'x"y', columnNames: [N, "select "]}}`, "[N select ] [[2 1]]")
	s.refuses(`{type: table-input, parameters: {targetTable: orders, columnNames: [qyt]}}`, `columnNames: "main.orders" has no column "qyt"; did you mean "qty"?`)
	s.refuses(`{type: table-input, parameters: {targetTable: nothing}}`, `t.tran.yaml:6: component "X"`)
	s.refuses(`{type: table-input, parameters: {targetTable: orders, database: other}}`, "database: not supported")
}

func TestTableInputWithoutAWarehouseGoesByTheListedColumns(t *testing.T) {
	s := newShop(t)
	s.resolver.Describe = nil
	s.gives(`{type: table-input, parameters: {targetTable: orders, columnNames: [qty]}}`, "[qty] [[1] [2] [2] [5]]")
	s.refuses(`{type: table-input, parameters: {targetTable: orders}}`, "list them")
}

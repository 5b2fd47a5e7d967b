package query

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// Browser lists what a warehouse holds.
type Browser struct {
	Conn    warehouse.Conn
	Dialect *dialect.Dialect
}

// WarehouseTable is a table or a view.
type WarehouseTable struct {
	Name   string `json:"name"`
	IsView bool   `json:"isView"`
}

// Schemas lists those of a place's database, but for the system's.
func (b Browser) Schemas(ctx context.Context, place change.Name) ([]string, error) {
	rows, err := warehouse.Texts(ctx, b.Conn, "SELECT schema_name FROM information_schema.schemata WHERE lower(catalog_name) = lower("+b.Dialect.Catalog(place)+
		") AND schema_name NOT IN ('information_schema', '_millrace') AND NOT starts_with(schema_name, 'pg_') ORDER BY 1")
	return slices.Concat(rows...), err
}

// Tables lists those of a place's schema, but for copies in progress.
func (b Browser) Tables(ctx context.Context, place change.Name) (tables []WarehouseTable, _ error) {
	d := b.Dialect
	rows, err := warehouse.Texts(ctx, b.Conn, "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE lower(table_catalog) = lower("+d.Catalog(place)+
		") AND lower(table_schema) = lower("+d.Literal(place.Schema)+") AND NOT starts_with(table_name, '_mr_') ORDER BY 2")
	for _, row := range rows {
		if d.Fold(row[0]) == d.Fold(place.Schema) {
			tables = append(tables, WarehouseTable{row[1], row[2] == "VIEW"})
		}
	}
	return tables, err
}

// Columns gives nil if there is no such table.
func (b Browser) Columns(ctx context.Context, table change.Name) ([]ResultColumn, error) {
	if described, err := warehouse.Texts(ctx, b.Conn, b.Dialect.Describe(table)); err != nil || len(described) == 0 {
		return nil, err
	}
	columns, err := b.Conn.Query(ctx, "SELECT * FROM "+b.Dialect.Table(table)+" LIMIT 0", nil)
	var grid Grid
	grid.Describe(columns)
	return grid.Columns, err
}

package orchestrate

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/warehouse"
)

// Inspect is Query for a question to the catalog, which the history leaves out.
func (db *Warehouse) Inspect(ctx context.Context, query string) (Answer, error) {
	return db.query(ctx, query, Quota{})
}

// Consult lends work the catalog.
func (db *Warehouse) Consult(ctx context.Context, work func(warehouse.Catalog) error) error {
	return db.send(ctx, "", func() error { return work(warehouse.Catalog{Conn: db.pin.conn, Dialect: db.Dialect}) })
}

// Describe asks the catalog about a table, which need not exist.
func (db *Warehouse) Describe(ctx context.Context, table change.Name) (described warehouse.Described, _ error) {
	err := db.Consult(ctx, func(c warehouse.Catalog) (err error) {
		described, err = c.Describe(ctx, table)
		return err
	})
	return described, err
}

// ReadTypes completes the description of a table that exists.
func (db *Warehouse) ReadTypes(ctx context.Context, table change.Name, described warehouse.Described) error {
	return db.Consult(ctx, func(c warehouse.Catalog) error { return c.ReadTypes(ctx, table, described) })
}

// ExecUnderViews is Exec for statements that put other tables in the place of
// the given ones. Their views then read whichever table has the name.
func (db *Warehouse) ExecUnderViews(ctx context.Context, tables []change.Name, statements ...string) error {
	exec := func(statements ...string) error {
		_, err := db.Exec(ctx, statements...)
		return err
	}
	alterer, pinsViews := db.pin.conn.(warehouse.Alterer)
	switch {
	case len(tables) == 0:
		return exec(statements...)
	case !pinsViews:
		return fmt.Errorf("views are bound to %s, and would not read the table that takes its name: create them WITH NO SCHEMA BINDING, as create-view does", tables[0])
	case db.InTransaction():
		return db.send(ctx, "", func() error {
			return alterer.Alter(ctx, tables[0], nil, func() error { return db.ExecUnderViews(ctx, tables[1:], statements...) })
		})
	}
	// After a failure, the step's end clears the transaction that it began.
	if err := exec("BEGIN"); err != nil {
		return err
	}
	if err := db.ExecUnderViews(ctx, tables, statements...); err != nil {
		return err
	}
	return exec("COMMIT")
}

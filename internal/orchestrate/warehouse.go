package orchestrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// Warehouse is a step's connection, inside its branch's transaction if there
// is one. Run and Ask are for SQL that the user wrote, Exec and Query for ours.
type Warehouse struct {
	Dialect *dialect.Dialect

	step *Step
	pin  *pin
}

// Warehouse returns the step's connection, which it keeps until it ends.
func (s *Step) Warehouse(ctx context.Context) (*Warehouse, error) {
	if s.db == nil {
		p, err := s.takePin(ctx)
		if err != nil {
			return nil, err
		}
		s.db = &Warehouse{Dialect: p.dialect, step: s, pin: p}
		if len(p.settings) > 0 { // a USE may have led to another database
			s.db.Dialect = p.dialect.Qualified()
		}
	}
	if s.kind != nil {
		if err := s.kind.CheckWarehouse(s.db.Dialect.Name); err != nil {
			return nil, err
		}
	}
	return s.db, s.run.checkLanguage(s.db.Dialect)
}

// ReleaseWarehouse closes the warehouse, so that another program can open its
// file. It fails if the run is using it. A later step opens it again.
func (s *Step) ReleaseWarehouse() (done func(), err error) {
	s.release()
	if done, err = func() {}, s.run.pool.close(); err == nil && s.run.runner.LendWarehouse != nil {
		done = s.run.runner.LendWarehouse()
	}
	return done, err
}

// InTransaction reports whether a transaction is open, or has failed and not been rolled back.
func (db *Warehouse) InTransaction() bool { return db.pin.transaction != nil }

// Exec runs statements in the open transaction, or in one of their own. Where no
// transaction can hold them all, they run one by one, and an error says how far they got.
func (db *Warehouse) Exec(ctx context.Context, statements ...string) (rows int64, err error) {
	if db.Dialect.Reach() == dialect.Everything {
		return db.exec(ctx, statements...)
	}
	defines := slices.ContainsFunc(statements, db.defines)
	switch {
	case defines && db.InTransaction():
		return 0, db.errNoTransaction("create, change or drop a table or view")
	case len(statements) == 1, db.InTransaction():
		return db.exec(ctx, statements...)
	case defines || db.Dialect.Reach() == dialect.OneStatement:
		return db.OneByOne(ctx, statements...)
	}
	return 0, db.transact(ctx, statements)
}

func (db *Warehouse) exec(ctx context.Context, statements ...string) (rows int64, err error) {
	for _, statement := range statements {
		db.log(statement)
	}
	conn, alone := db.pin.conn, len(statements) > 1 && !db.InTransaction()
	if alone {
		statements = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
	}
	only := ""
	if len(statements) == 1 {
		only = statements[0]
	}
	err = db.send(ctx, only, func() error {
		rows = 0
		for _, statement := range statements {
			written, err := conn.Exec(ctx, db.Language().Inline(statement))
			if err != nil {
				if rows = 0; alone {
					_, _ = conn.Exec(context.WithoutCancel(ctx), "ROLLBACK") // it may be over already
				}
				return err
			}
			rows += written
		}
		return nil
	})
	for _, statement := range statements {
		if err == nil {
			err = db.followEmptying(ctx, statement)
		}
	}
	return rows, err
}

// Query returns as much of a result as the quota allows.
func (db *Warehouse) Query(ctx context.Context, query string, quota Quota) (Answer, error) {
	db.log(query)
	return db.query(ctx, query, quota)
}

func (db *Warehouse) query(ctx context.Context, query string, quota Quota) (Answer, error) {
	var g gatherer
	if err := db.send(ctx, query, func() (err error) {
		g = gatherer{quota: quota}
		g.Columns, err = db.pin.conn.Query(ctx, db.Language().Inline(query), g.add)
		return err
	}); err != nil {
		return Answer{}, err
	}
	return g.Answer, nil
}

// Table is a table that a step names.
type Table struct {
	Name change.Name
	// SQL is the name, quoted.
	SQL string
}

// Table resolves a component's database, schema and table. Blank means the default.
func (db *Warehouse) Table(database, schema, name string) (Table, error) {
	table, err := db.Dialect.Locate(db.step.run.home(), database, schema, name)
	return Table{Name: table, SQL: db.Dialect.Table(table)}, err
}

// Prepare makes a table's database and schema if they are missing. It looks
// first, because even IF NOT EXISTS needs the right to create one.
func (db *Warehouse) Prepare(ctx context.Context, table Table) error {
	statements, found := db.Dialect.Prepare(table.Name), false
	if len(statements) == 0 {
		return nil
	}
	err := db.Consult(ctx, func(c warehouse.Catalog) (err error) {
		found, err = c.HasSchema(ctx, table.Name)
		return err
	})
	for _, statement := range statements {
		if err == nil && !found {
			err = db.Define(ctx, statement)
		}
	}
	return err
}

// RefuseReplica keeps a step off a sync's tables: the sync would not notice,
// and would go on applying changes to the wrong rows.
func (db *Warehouse) RefuseReplica(ctx context.Context, table change.Name) error {
	find, owner := db.step.run.runner.Owner, ""
	if find == nil || table.Database != "" {
		return nil
	}
	err := db.send(ctx, "", func() (err error) {
		owner, err = find(ctx, db.pin.conn, db.Dialect, table)
		return err
	})
	if owner != "" {
		return fmt.Errorf("%s is a replica that belongs to the sync %q; write to another table or schema", table, owner)
	}
	return err
}

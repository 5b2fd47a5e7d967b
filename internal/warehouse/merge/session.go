package merge

import (
	"context"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/warehouse"
)

// session is a connection with the dialect that it speaks.
type session struct {
	conn warehouse.Conn
	d    *dialect.Dialect
}

// relation is a table with its columns, under the warehouse's names.
type relation struct {
	name    change.Name
	columns []change.Column
}

// close drops the error: what was not committed is meant to be lost.
func (db session) close() { _ = db.conn.Close() }

// setThrifty is given false before work that joins whole tables, or holds a huge value.
func (db session) setThrifty(thrifty bool) {
	if embedded, ok := db.conn.(warehouse.Embedded); ok {
		embedded.SetThrifty(thrifty)
	}
}

func (db session) table(r relation) string { return db.d.Table(r.name) }

// count runs a statement and returns the rows that it wrote. Names and values
// go in args, already quoted, since they may hold a percent sign.
func (db session) count(ctx context.Context, format string, args ...any) (int64, error) {
	return db.conn.Exec(ctx, fmt.Sprintf(format, args...))
}

func (db session) exec(ctx context.Context, format string, args ...any) error {
	_, err := db.count(ctx, format, args...)
	return err
}

func (db session) execAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// bulkyBatch is the size, in bytes, from which a batch is taken to hold a huge value.
const bulkyBatch = 48 << 20

// commit first gives back the memory of bulky batches, since an embedded
// warehouse needs several times a value's size to commit it.
func (db session) commit(ctx context.Context, bulky bool) error {
	if bulky {
		debug.FreeOSMemory()
	}
	return db.exec(ctx, "COMMIT")
}

func (db session) texts(ctx context.Context, format string, args ...any) ([][]string, error) {
	return warehouse.Texts(ctx, db.conn, fmt.Sprintf(format, args...))
}

// word runs a query for one integer or timestamp; NULL gives zero.
func (db session) word(ctx context.Context, format string, args ...any) (word int64, err error) {
	_, err = db.conn.Query(ctx, fmt.Sprintf(format, args...), func(_ []change.Column, rows change.Rows) error {
		if rows.Len() > 0 && rows[0].States[0] == change.Value {
			word = rows[0].Words[0]
		}
		return nil
	})
	return word, err
}

// create makes a table. Replicas have no constraints and no defaults: the
// source has enforced its own.
func (db session) create(ctx context.Context, r relation) error {
	if err := db.exec(ctx, "CREATE TABLE %s (%s)", db.table(r), db.declare(r.columns)); err != nil || db.d.AfterCreate == nil {
		return err
	}
	return db.execAll(ctx, db.d.AfterCreate(db.table(r)))
}

func (db session) declare(columns []change.Column) string {
	return join(columns, ", ", func(_ int, c change.Column) string {
		declared := db.d.Quote(c.Name) + " " + db.d.TypeName(c.Type)
		if c.Name == order {
			declared += db.d.Bytewise
		}
		return declared
	})
}

// createSchema looks first, since even IF NOT EXISTS needs the right to create.
func (db session) createSchema(ctx context.Context, schema string) error {
	found, err := db.word(ctx, "SELECT count(*) FROM information_schema.schemata WHERE catalog_name = current_database() AND schema_name = %s",
		db.d.Literal(schema))
	if err != nil || found > 0 {
		return err
	}
	return db.exec(ctx, "CREATE SCHEMA IF NOT EXISTS %s", db.d.Schema(schema))
}

func (db session) drop(ctx context.Context, name change.Name) error {
	return db.exec(ctx, "DROP TABLE IF EXISTS %s", db.d.Table(name))
}

func (db session) append(ctx context.Context, r relation, rows change.Rows) error {
	if rows.Len() == 0 {
		return nil
	}
	return warehouse.Load(ctx, db.conn, r.name, r.columns, rows)
}

// existing lists the warehouse's tables and views, by folded name.
func (db session) existing(ctx context.Context) (map[change.Name]change.Name, error) {
	rows, err := db.texts(ctx, "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = current_database()")
	names := make(map[change.Name]change.Name, len(rows))
	for _, row := range rows {
		name := change.Name{Schema: row[0], Table: row[1]}
		names[db.fold(name)] = name
	}
	return names, err
}

func (db session) fold(name change.Name) change.Name {
	return change.Name{Schema: db.d.Fold(name.Schema), Table: db.d.Fold(name.Table)}
}

// lock waits a little, since a killed process's lock may outlive it briefly.
func (db session) lock(ctx context.Context, name string, patience time.Duration) (bool, error) {
	const pause = 50 * time.Millisecond
	for deadline := time.Now().Add(patience); ; {
		if held, err := db.conn.TryLock(ctx, name); held || err != nil || time.Now().After(deadline) {
			return held, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// list is the quoted names of columns, each behind the prefix.
func (db session) list(prefix string, columns []change.Column) string {
	return join(columns, ", ", func(_ int, c change.Column) string { return prefix + db.d.Quote(c.Name) })
}

func (db session) instant(micros int64) string {
	v := change.Vector{Type: instantType}
	v.AddWord(micros)
	return db.d.Constant(&v, 0)
}

func join[T any](items []T, separator string, render func(int, T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = render(i, item)
	}
	return strings.Join(parts, separator)
}

// numbered renames columns to prefix0, prefix1 and so on. Temporary tables use
// such names, so that their extra columns cannot collide with a user's.
func numbered(prefix string, columns []change.Column) []change.Column {
	renamed := make([]change.Column, len(columns))
	for i, c := range columns {
		renamed[i] = change.Column{Name: prefix + strconv.Itoa(i), Type: c.Type}
	}
	return renamed
}

// addTexts appends a value to each of the first vectors.
func addTexts(rows change.Rows, texts ...string) {
	for i, text := range texts {
		rows[i].AddText([]byte(text))
	}
}

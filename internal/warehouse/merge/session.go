package merge

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/warehouse"
)

// session is a connection with the dialect that it speaks.
type session struct {
	conn  warehouse.Conn
	d     *dialect.Dialect
	books *books
	// The rest is for a cloud warehouse, and nil elsewhere. Only a writer has drafts.
	remote warehouse.Remote
	ids    *rowIDs
	drafts *drafts
}

func newSession(conn warehouse.Conn, d *dialect.Dialect, b *books) session {
	db := session{conn: conn, d: d, books: b}
	db.remote, _ = conn.(warehouse.Remote)
	return db
}

func (db session) isCloud() bool { return db.d.Cloud != nil }

// relation is a table with its columns, under the warehouse's names.
type relation struct {
	name    change.Name
	columns []change.Column
	kind    relationKind
}

// relationKind says what a table has in a cloud warehouse, beside its columns.
type relationKind uint8

const (
	replica relationKind = iota // an id for each row
	ledger                      // an id that is unique among the rows of one sync
	delta                       // an id, and the flag of a row that stands for a removal
	bare                        // nothing
)

// close drops the error: what was not committed is meant to be lost.
func (db session) close() { _ = db.conn.Close() }

// setThrifty is given false before work that joins whole tables, or holds a huge value.
func (db session) setThrifty(thrifty bool) {
	if embedded, ok := db.conn.(warehouse.Embedded); ok {
		embedded.SetThrifty(thrifty)
	}
}

// table is what to read a relation from, with the changes that are not yet
// committed. That may be a subquery, so it needs an alias.
func (db session) table(r relation) string {
	if d := db.drafts.of(r.name); d != nil {
		return db.contents(d)
	}
	return db.d.Table(r.name)
}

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

// beginTransaction does nothing in a cloud warehouse, where drafts take its place.
func (db session) beginTransaction(ctx context.Context) error {
	if db.isCloud() {
		return nil
	}
	return db.exec(ctx, "BEGIN")
}

// commit first gives back the memory of bulky batches, since an embedded
// warehouse needs several times a value's size to commit it.
func (db session) commit(ctx context.Context, bulky bool) error {
	if db.isCloud() {
		return nil
	}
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
			word = words(&rows[0])[0]
		}
		return nil
	})
	return word, err
}

// words gives a column of integers or timestamps. Some warehouses have only decimals.
func words(v *change.Vector) []int64 {
	if v.Type.Kind == change.Decimal {
		return v.Convert(countType).Words
	}
	return v.Words
}

// create makes a table. Replicas have no constraints and no defaults: the
// source has enforced its own.
func (db session) create(ctx context.Context, r relation) error {
	return db.createAs(ctx, "CREATE TABLE", r)
}

func (db session) createAs(ctx context.Context, verb string, r relation) error {
	if err := db.execAll(ctx, db.definition(verb, r)); err != nil || db.d.AfterCreate == nil {
		return err
	}
	return db.execAll(ctx, db.d.AfterCreate(db.d.Table(r.name)))
}

func (db session) drop(ctx context.Context, name change.Name) error {
	return db.exec(ctx, "DROP TABLE IF EXISTS %s", db.d.Table(name))
}

// append loads rows straight into a table.
func (db session) append(ctx context.Context, r relation, rows change.Rows) error {
	if rows.Len() == 0 {
		return nil
	}
	loader, err := db.loader(ctx, r)
	if err != nil {
		return err
	}
	if err := loader.Write(rows); err != nil {
		_ = loader.Close() // the write's error is the cause
		return err
	}
	return loader.Close()
}

// lock waits a little, since a killed process's lock may outlive it briefly.
func (db session) lock(ctx context.Context, name string, patience time.Duration) (bool, error) {
	for deadline := time.Now().Add(patience); ; {
		if held, err := db.conn.TryLock(ctx, name); held || err != nil || time.Now().After(deadline) {
			return held, err
		}
		if !sleep.For(ctx, 50*time.Millisecond) {
			return false, ctx.Err()
		}
	}
}

// addTexts appends a value to each of the first vectors.
func addTexts(rows change.Rows, texts ...string) {
	for i, text := range texts {
		rows[i].AddText([]byte(text))
	}
}

// pieces cuts a text that is too long for a column, between characters. There is at least one.
func (db session) pieces(text string) (pieces []string) {
	for db.isCloud() && len(text) > db.d.Cloud.MaxText {
		end := db.d.Cloud.MaxText
		for !utf8.RuneStart(text[end]) {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return append(pieces, text)
}

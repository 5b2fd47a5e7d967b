package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os/exec"

	_ "github.com/duckdb/duckdb-go/v2" // the stock driver, which shares no code with Millrace's
)

// A digest is the row count and the sum of a hash of each row's text. Each
// database computes its own.
const (
	rowText = `concat_ws('|', id, customer_id, amount, status, coalesce(note, 'NULL'), CASE WHEN is_gift THEN 1 ELSE 0 END,
		order_date, %s, token, attrs)`
	postgresDigest = `SELECT count(*) || '/' || sum(('x' || left(md5(` + rowText + `), 15))::bit(60)::bigint) FROM orders`
	mysqlDigest    = `SELECT concat(count(*), '/', sum(CAST(conv(left(md5(` + rowText + `), 15), 16, 10) AS UNSIGNED))) FROM %s.orders`
	duckdbDigest   = `SELECT count(*) || '/' || sum(('0x' || left(md5(` + rowText + `), 15))::BIGINT) FROM %s`
)

func requireDigest(want string, digest func() (string, error)) error {
	got, err := digest()
	if err == nil && got != want {
		err = fmt.Errorf("a wrong result: its digest is %s and the source's %s", got, want)
	}
	return err
}

func (b *bench) duckdb(ctx context.Context, file, statements string) *exec.Cmd {
	return exec.CommandContext(ctx, b.self, "-duckdb", file, statements)
}

func (b *bench) digestOfFile(ctx context.Context, file, table string) (string, error) {
	return output(b.duckdb(ctx, file, fmt.Sprintf(duckdbDigest, "epoch_us(updated_at)", table)))
}

// plainDuckDB runs statements with DuckDB's default settings, and prints the
// first value of the last. It runs in a child, which can be measured, and which
// keeps this process small: Linux starts a child's peak memory at its parent's.
func plainDuckDB(file, statements string) error {
	db, err := sql.Open("duckdb", file+"?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return err
	}
	var value string
	if err = db.QueryRow(statements).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	fmt.Println(value)
	return errors.Join(err, db.Close())
}

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	_ "github.com/duckdb/duckdb-go/v2" // the stock driver, which shares no code with Millrace's
)

// A digest is the row count and the sum of a hash of each row's text. Each
// database computes its own.
const (
	rowText = `concat_ws('|', id, customer_id, amount, status, coalesce(note, 'NULL'), CAST(is_gift AS integer),
		order_date, %s, token, attrs)`
	postgresDigest = `SELECT count(*) || '/' || sum(('x' || left(md5(` + rowText + `), 15))::bit(60)::bigint) FROM orders`
	duckdbDigest   = `SELECT count(*) || '/' || sum(('0x' || left(md5(` + rowText + `), 15))::BIGINT) FROM %s`
)

func digestOfDatabase(database string) func(*bench, context.Context) (string, error) {
	return func(b *bench, ctx context.Context) (string, error) {
		return b.value(ctx, database, fmt.Sprintf(postgresDigest, "(extract(epoch FROM updated_at) * 1000000)::bigint"))
	}
}

func digestOfFile(file, table string) func(*bench, context.Context) (string, error) {
	return func(b *bench, ctx context.Context) (string, error) {
		return output(b.duckdbCommand(ctx, file, fmt.Sprintf(duckdbDigest, "epoch_us(updated_at)", table)))
	}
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

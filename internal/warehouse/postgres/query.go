package postgres

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/pgwire"
)

// A result is emitted in pieces of about this size.
const (
	pieceRows  = 2048
	pieceBytes = 4 << 20
)

// typeUse is a type as a column has it.
type typeUse struct {
	oid    uint32
	typmod int32
}

func (c *conn) Query(ctx context.Context, query string, emit func([]change.Column, change.Rows) error) ([]change.Column, error) {
	if err := refuseClientCopy(query); err != nil {
		return nil, err
	}
	fields, err := c.describe(ctx, query)
	if err != nil {
		return nil, err
	}
	columns, formats := make([]change.Column, len(fields)), make([]int16, len(fields))
	for i, field := range fields {
		columns[i].Name = field.Name
		if columns[i].Type, err = c.typeOf(ctx, typeUse{field.DataTypeOID, field.TypeModifier}); err != nil {
			return nil, err
		}
		if field.DataTypeOID == pgwire.MoneyOID { // its text depends on the locale
			formats[i] = pgtype.BinaryFormatCode
		}
	}
	var emitErr error
	reading, stop := context.WithCancel(ctx)
	defer stop()
	err = c.use(reading, query, func(uncut context.Context) error {
		result := c.wire.ExecParams(uncut, query, nil, nil, nil, formats)
		if emit != nil {
			if emitErr = readRows(result, columns, formats, emit); emitErr != nil {
				stop()
			}
		}
		_, err := result.Close()
		return err
	})
	if emitErr != nil {
		return columns, emitErr
	}
	return columns, err
}

func readRows(result *pgconn.ResultReader, columns []change.Column, formats []int16, emit func([]change.Column, change.Rows) error) error {
	rows, size := change.NewRows(columns), 0
	for result.NextRow() {
		if len(result.Values()) != len(rows) {
			return errors.New("the query's columns changed as it began; run it again")
		}
		for i, field := range result.Values() {
			switch size += len(field); {
			case field == nil:
				rows[i].AddState(change.Null)
			case formats[i] == pgtype.BinaryFormatCode && len(field) == 8:
				amount := binary.BigEndian.Uint64(field)
				rows[i].AddDecimal(change.Wide{Lo: amount, Hi: uint64(int64(amount) >> 63)})
			default:
				rows[i].AddText(field)
			}
		}
		if rows.Len() >= pieceRows || size >= pieceBytes {
			if err := emit(columns, rows); err != nil {
				return err
			}
			rows.Reset()
			size = 0
		}
	}
	if _, err := result.Close(); err != nil || rows.Len() == 0 {
		return nil //nolint:nilerr // the caller's Close reports it
	}
	return emit(columns, rows)
}

// describe returns a query's columns without running it.
func (c *conn) describe(ctx context.Context, query string) (fields []pgconn.FieldDescription, err error) {
	err = c.use(ctx, query, func(ctx context.Context) error {
		described, err := c.wire.Prepare(ctx, "", query, nil)
		if err == nil {
			fields = described.Fields
		}
		return err
	})
	return fields, err
}

// typeOf asks the server for a type's name once.
func (c *conn) typeOf(ctx context.Context, use typeUse) (change.Type, error) {
	c.db.mu.Lock()
	t, known := c.db.types[use]
	c.db.mu.Unlock()
	if known {
		return t, nil
	}
	t = pgwire.PlainType(use.oid, use.typmod, c.db.facts.MoneyScale)
	t.Vendor = c.db.dialect.Name
	if err := c.use(ctx, "", func(ctx context.Context) error {
		return c.session.QueryRow(ctx, "SELECT pg_catalog.format_type($1, $2)", use.oid, use.typmod).Scan(&t.Native)
	}); err != nil {
		return t, err
	}
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	c.db.types[use] = t
	return t, nil
}

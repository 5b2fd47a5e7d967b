package mysql

import (
	"context"
	"fmt"
	"math/big"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

const (
	// partRows is the fewest rows that are worth a part of their own.
	partRows = 50_000
	// partsPerConnection evens out parts of unequal size.
	partsPerConnection = 8
)

// keyBounds divides a table by the first column of its primary key. Only the
// server compares the values, so their collation does not matter.
type keyBounds struct {
	column string
	// literals are in the server's order.
	literals []string
}

func (b keyBounds) conditions() []string {
	if len(b.literals) == 0 {
		return []string{""}
	}
	conditions := []string{fmt.Sprintf(" WHERE %s < %s", b.column, b.literals[0])}
	for i, from := range b.literals {
		condition := fmt.Sprintf(" WHERE %s >= %s", b.column, from)
		if i+1 < len(b.literals) {
			condition += fmt.Sprintf(" AND %s < %s", b.column, b.literals[i+1])
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

func findBounds(ctx context.Context, c *conn, table change.Table, connections int) (b keyBounds, err error) {
	if len(table.Key) == 0 {
		return b, nil
	}
	rows, err := c.query(ctx, "SELECT COLUMN_NAME FROM information_schema.STATISTICS WHERE "+scopeOf([]change.Name{table.Name})+
		" AND INDEX_NAME = 'PRIMARY' AND SEQ_IN_INDEX = 1 AND SUB_PART IS NULL")
	if err != nil || len(rows) != 1 {
		return b, err
	}
	columns := definitionOf(table).Columns
	i := indexOf(columns, rows[0][0])
	if i < 0 {
		return b, nil
	}
	key, t := columns[i], typeOf(columns[i].Type)
	b.column = quote(key.Name)
	most := int64(connections * partsPerConnection)
	step := max(partRows, table.Rows/most)
	switch hex := "HEX(" + b.column + ")"; {
	case t.stored == binlog.Long, t.stored == binlog.LongLong, t.stored == binlog.Int24:
		err = b.divide(ctx, c, table.Name, most)
	case t.name == "char", t.name == "varchar":
		err = b.probe(ctx, c, table.Name, step, hex, func(digits string) string { return "_" + key.Charset + " X'" + digits + "'" })
	case t.name == "binary", t.name == "varbinary":
		err = b.probe(ctx, c, table.Name, step, hex, func(digits string) string { return "X'" + digits + "'" })
	case t.name == "uuid":
		err = b.probe(ctx, c, table.Name, step, b.column, quoteText)
	}
	return b, err
}

// divide cuts the range of an integer into equal pieces.
func (b *keyBounds) divide(ctx context.Context, c *conn, table change.Name, most int64) error {
	rows, err := c.query(ctx, fmt.Sprintf("SELECT MIN(%[1]s), MAX(%[1]s) FROM %s", b.column, quoteTable(table)))
	if err != nil {
		return err
	}
	at, filled := new(big.Int).SetString(rows[0][0], 10)
	last, _ := new(big.Int).SetString(rows[0][1], 10)
	if !filled {
		return nil
	}
	step := new(big.Int).Sub(last, at)
	if step.Div(step, big.NewInt(most)); step.Cmp(big.NewInt(partRows)) < 0 {
		step.SetInt64(partRows)
	}
	for at.Add(at, step).Cmp(last) < 0 {
		b.literals = append(b.literals, at.String())
	}
	return nil
}

// probe walks the index, and takes a value at every step rows.
func (b *keyBounds) probe(ctx context.Context, c *conn, table change.Name, step int64, selector string, literal func(string) string) error {
	for after := ""; ; {
		rows, err := c.query(ctx, fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s LIMIT 1 OFFSET %d", selector, quoteTable(table), after, b.column, step))
		if err != nil || len(rows) == 0 {
			return err
		}
		b.literals = append(b.literals, literal(rows[0][0]))
		after = " WHERE " + b.column + " > " + literal(rows[0][0])
	}
}

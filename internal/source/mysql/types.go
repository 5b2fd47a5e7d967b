package mysql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source/mysql/binlog"
)

// columnType is what follows from a column's declared type.
type columnType struct {
	change.Type
	// name is the type without its size and attributes, such as "varchar".
	name string
	// stored is its form in the log, or zero if we cannot decode that.
	stored binlog.Type
	// length and scale are the numbers in its brackets.
	length, scale int
	unsigned      bool
}

// mapping is how one family of types is read.
type mapping struct {
	stored binlog.Type
	kind   change.Kind
}

var mappings = func() map[string]mapping {
	all := map[string]mapping{}
	for names, m := range map[string]mapping{
		"tinyint":   {binlog.Tiny, change.Int16},
		"smallint":  {binlog.Short, change.Int16},
		"mediumint": {binlog.Int24, change.Int32},
		"int":       {binlog.Long, change.Int32},
		"bigint":    {binlog.LongLong, change.Int64},
		"bit":       {binlog.Bit, change.Int64},
		"decimal":   {binlog.Decimal, change.Decimal},
		"float":     {binlog.Float, change.Float32},
		"double":    {binlog.Double, change.Float64},
		"year":      {binlog.Year, change.Int16},
		"date":      {binlog.Date, change.Date},
		"datetime":  {binlog.DateTime, change.Timestamp},
		"timestamp": {binlog.Timestamp, change.TimestampTZ},
		"time":      {binlog.Time, change.Interval},
		"enum":      {binlog.Enum, change.Text},
		"set":       {binlog.Set, change.Text},
		"json":      {binlog.JSON, change.JSON},
		"uuid":      {binlog.Char, change.UUID},
		"varchar":   {binlog.VarChar, change.Text},
		"binary":    {binlog.Char, change.Bytes},
		"varbinary": {binlog.VarChar, change.Bytes},
		"vector":    {binlog.Vector, change.Bytes},

		"char inet4 inet6":                  {binlog.Char, change.Text},
		"tinytext text mediumtext longtext": {binlog.Blob, change.Text},
		"tinyblob blob mediumblob longblob": {binlog.Blob, change.Bytes},

		"geometry point linestring polygon multipoint multilinestring multipolygon geomcollection geometrycollection": {binlog.Geometry, change.Bytes},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = m
		}
	}
	return all
}()

// typeOf reads a type as the catalog prints it. One that we do not know is
// copied as the server's text.
func typeOf(declared string) columnType {
	end := strings.IndexAny(declared+" ", "( ")
	t := columnType{name: declared[:end]}
	m := mappings[t.name]
	t.Type, t.stored = change.Type{Kind: m.kind, Native: declared, Vendor: "mysql"}, m.stored
	if t.stored == binlog.Enum || t.stored == binlog.Set {
		return t
	}
	if strings.HasPrefix(declared[end:], "(") {
		_, _ = fmt.Sscanf(declared[end:], "(%d,%d)", &t.length, &t.scale) // the second is often missing
	}
	t.unsigned = strings.Contains(declared, "unsigned")
	switch {
	case strings.Contains(declared, "/*"): // MariaDB's remark on a compressed column, or a time in an old format
		t.stored = 0
	case t.stored == binlog.Short && t.unsigned, t.stored == binlog.Long && t.unsigned:
		t.Kind++
	case t.stored == binlog.LongLong && t.unsigned, t.stored == binlog.Bit && t.length == 64:
		t.Kind, t.Precision = change.Decimal, 20
	case t.stored == binlog.Decimal && t.length > change.MaxPrecision:
		t.Kind = change.Text
	case t.stored == binlog.Decimal:
		t.Precision, t.Scale = t.length, t.scale
	}
	return t
}

// matches reports whether the log's column can be one of this type.
func (t *columnType) matches(logged binlog.Column) bool {
	switch t.stored {
	case binlog.Decimal:
		return logged.Type == t.stored && logged.Length == t.length && logged.Scale == t.scale
	case binlog.Vector: // MariaDB logs it as bytes
		return logged.Type == t.stored || logged.Type == binlog.VarChar
	case binlog.Char:
		sizes := map[string]int{"uuid": 16, "inet6": 16, "inet4": 4, "binary": t.length}
		return logged.Type == t.stored && logged.Length == cmp.Or(sizes[t.name], logged.Length)
	default:
		return logged.Type == t.stored
	}
}

// selector is the expression by which a copy reads a column exactly. The server
// prints a FLOAT with six digits, and pads a ZEROFILL number.
func (t *columnType) selector(column string) string {
	switch {
	case t.Kind == change.Float32, t.Kind == change.Float64:
		return quote(column) + " * 1e0"
	case t.stored == binlog.Bit:
		return "CAST(" + quote(column) + " AS UNSIGNED)"
	case t.stored == binlog.Decimal && t.Kind == change.Text:
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d, %d))", quote(column), t.length, t.scale)
	default:
		return quote(column)
	}
}

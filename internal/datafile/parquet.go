package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/millrace/millrace/internal/spill"
)

type parquetDecoder struct {
	schema  *parquet.Schema
	rows    parquet.Rows
	row     [1]parquet.Row
	columns [][]parquet.Value
	count   int
	out     []byte
}

// openParquet copies the file to disk, since its index is at the end.
func (r *Reader) openParquet(in io.Reader) (_ decoder, err error) {
	defer recoverDamage(&err)
	spool, err := spill.File("parquet")
	if err != nil {
		r.source.err = err
		return nil, err
	}
	r.closers = append(r.closers, spool.Close)
	size, err := io.Copy(spool, in)
	if _, onDisk := errors.AsType[*os.PathError](err); onDisk {
		r.source.err = err
	}
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(spool, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	if err := checkPages(file, largestPage); err != nil {
		return nil, err
	}
	if file.NumRows() == 0 {
		return &parquetDecoder{schema: file.Schema()}, nil
	}
	rows := parquet.MultiRowGroup(file.RowGroups()...).Rows()
	r.closers = append(r.closers, rows.Close)
	return &parquetDecoder{schema: file.Schema(), rows: rows}, nil
}

// recoverDamage is needed because the library panics on some damaged files.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func (d *parquetDecoder) next(into *Record) (err error) {
	defer recoverDamage(&err)
	d.count++
	if into.Line = d.count; d.rows == nil {
		return io.EOF
	}
	if n, err := d.rows.ReadRows(d.row[:]); n == 0 {
		return err
	}
	d.columns = d.columns[:0]
	for _, values := range d.row[0].Range {
		d.columns = append(d.columns, values)
	}
	d.out = subtree{node: d.schema, columns: d.columns}.appendPresent(d.out[:0])
	into.Fields = append(into.Fields[:0], Field{Text: d.out, IsJSON: true})
	return nil
}

// subtree is a node of the schema with its leaves' values in one row, and the
// levels of definition and repetition above it.
type subtree struct {
	node              parquet.Node
	columns           [][]parquet.Value
	defined, repeated int
}

func (s subtree) append(out []byte) []byte {
	switch {
	case s.node.Repeated():
		return s.appendEach(out, "[]", subtree.appendPresent)
	case s.node.Optional():
		if s.defined++; s.columns[0][0].DefinitionLevel() < s.defined {
			return append(out, "null"...)
		}
	}
	return s.appendPresent(out)
}

// appendEach writes the occurrences of a repeated node between brackets.
func (s subtree) appendEach(out []byte, brackets string, appendOne func(subtree, []byte) []byte) []byte {
	out = append(out, brackets[0])
	s.defined, s.repeated = s.defined+1, s.repeated+1
	rest := append([][]parquet.Value(nil), s.columns...)
	s.columns = make([][]parquet.Value, len(rest))
	for len(rest[0]) > 0 && rest[0][0].DefinitionLevel() >= s.defined {
		for c, values := range rest {
			n := 1
			for n < len(values) && values[n].RepetitionLevel() > s.repeated {
				n++
			}
			s.columns[c], rest[c] = values[:n], values[n:]
		}
		out = appendOne(s, separate(out))
	}
	return append(out, brackets[1])
}

func (s subtree) children() []subtree {
	var children []subtree
	rest := s.columns
	for _, field := range s.node.Fields() {
		n := leafCount(field)
		children = append(children, subtree{field, rest[:n], s.defined, s.repeated})
		rest = rest[n:]
	}
	return children
}

func leafCount(node parquet.Node) (n int) {
	if node.Leaf() {
		return 1
	}
	for _, field := range node.Fields() {
		n += leafCount(field)
	}
	return n
}

func logicalType(node parquet.Node) format.LogicalTypeValue {
	if logical := node.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func (s subtree) appendPresent(out []byte) []byte {
	if s.node.Leaf() {
		return appendLeaf(out, s.columns[0][0], logicalType(s.node))
	}
	children := s.children()
	switch logicalType(s.node).(type) {
	case *format.ListType:
		// Older writers leave out the group around each element.
		if entry := children[0].node; entry.Leaf() || len(entry.Fields()) != 1 || s.node.Fields()[0].Name() == "array" {
			return children[0].append(out)
		}
		return children[0].appendEach(out, "[]", func(entry subtree, out []byte) []byte { return entry.children()[0].append(out) })
	case *format.MapType:
		return children[0].appendEach(out, "{}", func(entry subtree, out []byte) []byte {
			pair := entry.children()
			key := pair[0].append(nil)
			if key[0] != '"' {
				key = appendString(nil, key)
			}
			return pair[1].append(append(append(out, key...), ':'))
		})
	}
	out = append(out, '{')
	for i, field := range s.node.Fields() {
		out = children[i].append(appendKey(out, field.Name()))
	}
	return append(out, '}')
}

func appendLeaf(out []byte, v parquet.Value, logical format.LogicalTypeValue) []byte {
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType:
		return appendString(out, v.ByteArray())
	case *format.JsonType:
		if compact := bytes.NewBuffer(out); json.Compact(compact, v.ByteArray()) == nil {
			return compact.Bytes()
		}
		return appendString(out, v.ByteArray())
	case *format.UUIDType:
		return appendUUID(out, v.ByteArray())
	case *format.DateType:
		return appendString(out, time.Unix(integerOf(v)*secondsPerDay, 0).UTC().Format(time.DateOnly))
	case *format.TimeType:
		return appendString(out, sinceEpoch(integerOf(v), logical.Unit.Value.Duration()).Format(isoTime))
	case *format.TimestampType:
		layout := isoTimestamp
		if logical.IsAdjustedToUTC {
			layout = isoInstant
		}
		return appendString(out, sinceEpoch(integerOf(v), logical.Unit.Value.Duration()).Format(layout))
	case *format.DecimalType:
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(logical.Scale)), nil)
		return append(out, new(big.Rat).SetFrac(unscaledOf(v), scale).FloatString(int(logical.Scale))...)
	case *format.IntType:
		if !logical.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.AppendUint(out, uint64(v.Uint32()), 10)
		} else if !logical.IsSigned {
			return strconv.AppendUint(out, v.Uint64(), 10)
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(out, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(out, integerOf(v), 10)
	case parquet.Int96: // Spark's timestamp: nanoseconds of a Julian day
		const julianEpoch = 2440588
		parts := v.Int96()
		return appendString(out, time.Unix((int64(parts[2])-julianEpoch)*secondsPerDay, int64(parts[1])<<32|int64(parts[0])).UTC().Format(isoTimestamp))
	case parquet.Float:
		return appendFloat(out, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(out, v.Double(), 64)
	default:
		return appendHex(out, v.ByteArray())
	}
}

func integerOf(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unscaledOf(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integerOf(v))
	}
	data := v.ByteArray()
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

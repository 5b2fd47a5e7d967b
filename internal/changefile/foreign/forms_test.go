package foreign_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/twmb/avro/ocf"

	"github.com/millrace/millrace/internal/sink"
)

func logical(avroType, name string) object { return object{"type": avroType, "logicalType": name} }

func decimal(precision, scale int) object {
	return object{"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
}

func unscaled(digits string) object { return object{"$unscaled": digits} }

func TestTypes(t *testing.T) {
	b := newBench(t)
	fields := func(name string, pairs ...any) object {
		var all []object
		for i := 0; i < len(pairs); i += 2 {
			all = append(all, object{"name": pairs[i], "type": pairs[i+1]})
		}
		return object{"type": "record", "name": name, "fields": all}
	}
	const variable = "io.debezium.data.VariableScaleDecimal"
	cases := []struct {
		avro, value any
		want        string
	}{
		{"boolean", true, "BOOLEAN true"},
		{"int", -2147483648, "INTEGER -2147483648"},
		{"long", 9007199254740993, "BIGINT 9007199254740993"},
		{"float", 0.1, "FLOAT 0.1"},
		{"double", object{"$float": "-inf"}, "DOUBLE -Infinity"},
		{"string", "Zoë \"q\"", "VARCHAR Zoë \"q\""},
		{object{"type": "enum", "name": "Mood", "symbols": []string{"sad", "ok"}}, "ok", "VARCHAR ok"},
		{"bytes", object{"$bytes": "\x00\u00ff"}, `BLOB \x00ff`},
		{decimal(10, 2), unscaled("-12345"), "DECIMAL(10,2) -123.45"},
		{decimal(38, 0), unscaled("99999999999999999999999999999999999999"), "DECIMAL(38,0) 99999999999999999999999999999999999999"},
		{decimal(50, 10), unscaled("-12345678901234567890123456789012345678901234567890"), "VARCHAR -1234567890123456789012345678901234567890.1234567890"},
		{decimal(3, 5), unscaled("123"), "DECIMAL(5,5) 0.00123"},
		{decimal(20, -2), unscaled("123"), "DECIMAL(22,0) 12300"},
		{fields(variable, "scale", "int", "value", "bytes"), object{"scale": 3, "value": unscaled("-1500")}, "VARCHAR -1.500"},
		{variable, object{"scale": -2, "value": unscaled("7")}, "VARCHAR 700"},
		{logical("int", "date"), -1, "DATE 1969-12-31"},
		{logical("int", "time-millis"), 86399999, "TIME 23:59:59.999"},
		{logical("long", "time-micros"), 1, "TIME 00:00:00.000001"},
		{logical("long", "time-micros"), -3020399000000, "TIME "},
		{logical("long", "matillion-time-nanos"), 3723000000100, "VARCHAR 01:02:03.000000100"},
		{logical("long", "timestamp-millis"), -1, "TIMESTAMP 1969-12-31 23:59:59.999"},
		{logical("long", "timestamp-millis"), 9223372036825200000, "TIMESTAMP infinity"},
		{logical("long", "timestamp-micros"), 1704067200000001, "TIMESTAMP 2024-01-01 00:00:00.000001"},
		{logical("long", "timestamp-micros"), -9223372036832400000, "TIMESTAMP -infinity"},
		{logical("long", "matillion-timestamp-nanos"), 1704067200123456789, "VARCHAR 2024-01-01 00:00:00.123456789"},
		{logical("string", "matillion-zoned-timestamp"), "2024-01-01T01:30:00.5+02:00", "TIMESTAMP WITH TIME ZONE 2023-12-31 23:30:00.5+00"},
		{logical("string", "matillion-zoned-timestamp"), "infinity", "TIMESTAMP WITH TIME ZONE infinity"},
		{logical("string", "matillion-zoned-timestamp"), "2024-01-01T00:00:00.1234567Z", "TIMESTAMP WITH TIME ZONE "},
		{logical("long", "of-tomorrow"), 5, "BIGINT 5"},
		{object{"type": "array", "items": []any{"null", decimal(30, 1)}}, []any{unscaled("90071992547409931"), nil}, "JSON [9007199254740993.1,null]"},
		{object{"type": "array", "items": logical("int", "date")}, []any{0}, `JSON ["1970-01-01"]`},
		{object{"type": "map", "values": "double"}, object{"b<": object{"$float": "nan"}, "a": 1.5}, `JSON {"a":1.5,"b<":"NaN"}`},
		{fields("Geometry", "wkb", "bytes", "srid", []any{"null", "int"}), object{"wkb": object{"$bytes": "\x01"}, "srid": 4326}, `JSON {"wkb":"\\x01","srid":4326}`},
	}
	row := object{"id": 1}
	for i, c := range cases {
		b.Columns, row[fmt.Sprint("c", i)] = append(b.Columns, fmt.Sprint("c", i), c.avro), c.value
	}
	b.Write("1", event{Op: "r", At: 1, After: row}, read(1, 3, "nulls"))
	row["id"] = 2
	b.Write("2", event{Op: "c", At: 2, After: row})
	b.load(sink.Mirror)
	for i, c := range cases {
		b.holds(fmt.Sprintf("SELECT typeof(c%d), c%[1]d FROM mirror.items WHERE id < 3", i), c.want+", "+c.want)
		b.holds(fmt.Sprintf("SELECT c%d IS NULL FROM mirror.items WHERE id = 3", i), "true")
	}
	b.holds("SELECT DISTINCT original FROM _millrace.rejects ORDER BY 1", "-838:59:59.000000, 2024-01-01T00:00:00.1234567Z")
}

func TestCodecs(t *testing.T) {
	b := newBench(t)
	var last string
	for i, codec := range []string{"deflate", "snappy", "bzip2", "xz", "null", "null"} {
		b.Codec = codec
		last = b.Write(fmt.Sprint(i), create(i+1, i, codec))
	}
	b.must(asZstandard(last))
	b.load(sink.Mirror)
	b.holds(mirror, "0 deflate, 1 snappy, 2 bzip2, 3 xz, 4 null, 5 null")
}

// asZstandard compresses a file of one record anew, which the tests' Python cannot.
func asZstandard(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	in, err := ocf.NewReader(file)
	if err != nil {
		return err
	}
	var record any
	errDecode := in.Decode(&record)
	_, errSeek := file.Seek(0, io.SeekStart)
	errCut := file.Truncate(0)
	out, err := ocf.NewWriter(file, in.Schema(), ocf.WithCodec(ocf.MustZstdCodec(nil, nil)))
	if err != nil {
		return err
	}
	return errors.Join(errDecode, errSeek, errCut, out.Encode(record), out.Close())
}

package sinktest

import (
	"errors"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

var rejectsTable = change.Name{Schema: "_millrace", Table: "rejects"}

// samples has values that are easily confused or damaged, for every kind.
var samples = map[change.Kind][]string{
	change.Text:        {"", " ", "a", "A", `it's \n "é"`},
	change.JSON:        {`{"n": 9007199254740993}`, `{"n":9007199254740993}`, "null"},
	change.Bytes:       {`\x`, `\x00`, `\x00ff5c27`},
	change.Bool:        {"true", "false"},
	change.Int16:       {"-32768", "32767"},
	change.Int32:       {"-2147483648", "2147483647"},
	change.Int64:       {"-9223372036854775808", "9007199254740993"},
	change.Float32:     {"0", "-0", "NaN", "0.1", "-Infinity"},
	change.Float64:     {"0", "-0", "NaN", "5e-324", "Infinity"},
	change.Decimal:     {"-999999999999999999999999999999999999.99", "0.01"},
	change.Date:        {"infinity", "-infinity", "0044-03-15 BC", "12000-01-01"},
	change.Time:        {"00:00:00", "24:00:00", "23:59:59.999999"},
	change.Timestamp:   {"infinity", "0044-03-15 01:02:03.000004 BC"},
	change.TimestampTZ: {"-infinity", "12000-01-01 00:00:00+00", "0044-03-15 01:02:03+00 BC"},
	change.Interval:    {"1 mon", "30 days", "720:00:00", "-1 years +2 days -00:00:00.000001"},
	change.UUID:        {"00000000-0000-0000-0000-000000000001", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
}

func sampleType(kind change.Kind) change.Type {
	if kind == change.Decimal {
		return change.Type{Kind: kind, Precision: change.MaxPrecision, Scale: 2}
	}
	return change.Type{Kind: kind}
}

// exactValues takes each sample in by copy and by log, removes exactly one of
// the two from a table without a key, and then makes it a new column's Fill.
func exactValues(f *fixture) {
	for kind, texts := range samples {
		typ := sampleType(kind)
		texts = append(slices.Clone(texts), Null)
		rows := slices.Collect(slices.Chunk(texts, 1))
		t := f.create(kind.String(), sink.Shape{Write: sink.Mirror, Columns: []sink.Column{column("v", typ)}}, rows...)
		for _, r := range rows {
			f.write(t, change.Insert, nil, r)
		}
		f.commit()
		want := slices.Concat(texts, texts)
		for _, r := range rows {
			f.write(t, change.Delete, r, nil)
			f.commit()
			want = want[1:]
			f.expect(t.Target, "v", slices.Clone(want)...)
		}
		shape := t.Shape
		for i := range texts[:len(texts)-1] {
			added := column("f"+strconv.Itoa(i), typ)
			added.Fill = &texts[i]
			shape.Columns = append(slices.Clone(shape.Columns), added)
		}
		f.must(f.writer.Reshape(f.Context(), t, shape))
		f.commit()
		for i, text := range texts[:len(texts)-1] {
			f.expect(t.Target, "f"+strconv.Itoa(i), slices.Repeat([]string{text}, len(texts))...)
		}
	}
}

func rejects(f *fixture) {
	t := f.create("t", plain(sink.Mirror), row("1", "NaN", "a"))
	f.write(t, change.Insert, nil, row("2", "2", "bad \xff"))
	f.commit()
	f.expect(t.Target, "id n doc", "1|<null>|a", "2|2|<null>")
	f.expect(rejectsTable, "table_name row_key column_name original", "source.t|id=1|n|NaN", `source.t|id=2|doc|"bad \xff"`)
	f.require(f.read().Tables[0].Counts.Rejected == 2, "counted %+v", t.Counts)
	f.recopy(t, t.Shape, row("3", "1.5", "c"))
	f.expect(rejectsTable, "original", "1.5")

	shape := plain(sink.Mirror)
	shape.Key = nil
	t = f.create("keyless", shape, row("1", "NaN", "a"))
	f.write(t, change.Delete, row("1", "NaN", "a"), nil)
	f.commit()
	f.expect(t.Target, "id")
}

func unfitFails(f *fixture) {
	f.create("t", plain(sink.Mirror))
	for _, c := range []struct {
		policy sink.UnfitPolicy
		row    []string
		column string
	}{{sink.UnfitFail, row("1", "NaN", "a"), "n"}, {sink.UnfitText, row("1", "NaN", "a"), "n"}, {sink.UnfitNull, row("NaN", "1", "a"), "id"}} {
		t := f.reopen()
		t.Unfit = c.policy
		_, copyErr := f.load(t, t.Shape, c.row)
		writeErr := f.writer.Write(f.Context(), t, f.add(newBatch(t), change.Insert, nil, c.row))
		for _, err := range []error{copyErr, writeErr} {
			unfit, ok := errors.AsType[*sink.UnfitError](err)
			f.require(ok && unfit.Column == c.column && unfit.InKey == (c.column == "id"), "unfit: %s gives %v", c.policy, err)
		}
		f.require(errors.As(writeErr, new(*sink.TableError)), "%v does not name its table", writeErr)
	}
}

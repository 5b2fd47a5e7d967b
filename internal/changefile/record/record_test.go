package record

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// samples has values of each form, among them those that Avro cannot say and those that their type cannot.
var samples = map[change.Type][]string{
	{Kind: change.Text}:                            {"", "é😀\x00", "\xff\xfe", Placeholder},
	{Kind: change.Text, Native: "numeric"}:         {"0", "1.500", "-0.001", "-128", "128", "NaN", "-0", "1e5", strings.Repeat("9", 70) + ".1"},
	{Kind: change.Bytes}:                           {`\x`, `\x00ff`, "no hex"},
	{Kind: change.Bool}:                            {"true", "false"},
	{Kind: change.Int16}:                           {"-32768", "7"},
	{Kind: change.Int64}:                           {"-9223372036854775808", "9007199254740993"},
	{Kind: change.Float32}:                         {"0.1", "-0", "NaN", "Infinity"},
	{Kind: change.Float64}:                         {"5e-324", "-Infinity"},
	{Kind: change.Decimal, Precision: 5, Scale: 2}: {"0", "-1.28", "1.28", "-999.99", "NaN"},
	{Kind: change.Decimal, Precision: 38}:          {strings.Repeat("9", 38), "-" + strings.Repeat("9", 38), "-1"},
	{Kind: change.Date}:                            {"0001-01-01", "9999-12-31", "0044-03-15 BC", "infinity", "0000-00-00"},
	{Kind: change.Time}:                            {"00:00:00", "23:59:59.999999", "24:00:00"},
	{Kind: change.Timestamp}:                       {"1969-12-31 23:59:59.999999", "12000-01-01 00:00:00", "-infinity"},
	{Kind: change.TimestampTZ}:                     {"2024-02-29 01:02:03.5+00", "0001-01-01 00:00:00+00", "infinity"},
	{Kind: change.Interval}:                        {"-00:00:01", "1 mon 2 days", "178000000 years"},
	{Kind: change.Interval, Vendor: "mysql"}:       {"10:00:00", "-838:59:59"},
	{Kind: change.UUID}:                            {"80000000-0000-4000-8000-0123456789ab"},
}

func sampleLayout(connector string) *Layout {
	l := &Layout{Format: Format, Connector: connector, Name: change.Name{Database: "d", Schema: "s", Table: "t"}, Version: 1, Key: []string{"id"}}
	taken := map[string]bool{}
	l.Fields = []Field{{Column: change.Column{Name: "id", Type: change.Type{Kind: change.Int16}}, Avro: FreeName("id", taken)}}
	for t := range samples {
		name := fmt.Sprint(t, t.Native, t.Vendor)
		l.Fields = append(l.Fields, Field{Column: change.Column{Name: name, Type: t}, Avro: FreeName(name, taken)})
	}
	slices.SortFunc(l.Fields[1:], func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	l.Dropped = []Field{{Column: change.Column{Name: "gone", Type: change.Type{Kind: change.Text}}, Avro: "gone"}}
	return l
}

func randomBatch(random *rand.Rand, l *Layout, count int) *change.Batch {
	b := change.NewBatch(change.Name{Schema: "s", Table: "t"}, Columns(slices.Concat(l.Fields, l.Dropped)), nil)
	image := func(rows change.Rows) {
		for i := range rows {
			if values, n := samples[rows[i].Type], random.IntN(8); n < 2 {
				rows[i].AddState(change.Null + change.State(n))
			} else {
				rows[i].AddText([]byte(values[random.IntN(len(values))]))
			}
		}
	}
	for i, tx := 0, (*change.Tx)(nil); i < count; i++ {
		if tx == nil || random.IntN(3) == 0 {
			tx = &change.Tx{Order: change.NewOrder(1, uint64(i)), ID: fmt.Sprint(i), Time: time.UnixMicro(random.Int64N(1 << 51)).UTC()}
		}
		c := change.Change{Origin: change.Origin{Tx: tx, Seq: uint64(i)}, Op: change.Op(random.IntN(3)), Old: change.NoImage}
		if c.Op == change.Delete || c.Op == change.Update && random.IntN(2) == 0 {
			c.Old = int32(b.Before.Len())
			image(b.Before)
		}
		if b.Changes = append(b.Changes, c); c.Op == change.Delete {
			b.After.AddState(change.Unchanged)
		} else {
			image(b.After)
		}
	}
	return b
}

func describe(b *change.Batch) (lines []string) {
	image := func(rows change.Rows, i int) (fields []string) {
		for _, v := range rows {
			fields = append(fields, fmt.Sprintf("%d%q", v.States[i], v.Text(i)))
		}
		return fields
	}
	for i, c := range b.Changes {
		line := fmt.Sprint(c.Op, c.Tx.Order, c.Tx.ID, c.Tx.Time, c.Seq, image(b.After, i))
		if c.Old != change.NoImage {
			line += fmt.Sprint(image(b.Before, int(c.Old)))
		}
		lines = append(lines, line)
	}
	return lines
}

func encode(l *Layout, b *change.Batch) *Encoder {
	e := NewEncoder(l)
	for i := range b.Changes {
		e.AddChange(b, i, time.Now())
	}
	return e
}

func TestChangesReadBackExactly(t *testing.T) {
	for _, connector := range []string{"postgresql", "mysql", "sqlite"} {
		l := sampleLayout(connector)
		written := randomBatch(rand.New(rand.NewPCG(7, 7)), l, 8000) // which fill several blocks and batches
		e := encode(l, written)
		f, err := Open(e.Finish())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if err := f.Read(nil, e.Dropped, func(b *change.Batch) error { got = append(got, describe(b)...); return nil }); err != nil {
			t.Fatal(err)
		}
		want := describe(written)
		if len(got) != len(want) || e.Records <= int64(len(want)) {
			t.Fatalf("%s: %d changes became %d records and then %d changes", connector, len(want), e.Records, len(got))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s: change %d reads as\n%s\nwant\n%s", connector, i, got[i], want[i])
			}
		}
	}
}

func TestNamesAreFitAndApartInAnyCase(t *testing.T) {
	taken := map[string]bool{}
	var got []string
	for _, name := range []string{"id", "Id", "a b", "a-b", "1st", "", "größe", "mtln_cdc_deleted"} {
		got = append(got, FreeName(name, taken))
	}
	if want := []string{"id", "Id_2", "a_b", "a_b_2", "_1st", "_", "gr__e", "_mtln_cdc_deleted"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Records that are damaged within a sound block give an error or whole batches, and never a panic.
func FuzzRecords(f *testing.F) {
	l := sampleLayout("postgresql")
	for seed := range uint64(4) {
		f.Add(encode(l, randomBatch(rand.New(rand.NewPCG(seed, 0)), l, 2)).file.open, int64(2))
	}
	f.Fuzz(func(t *testing.T, records []byte, count int64) {
		c := container{open: records, count: count}
		file, err := Open(c.finish(l))
		if err != nil {
			t.Fatal(err)
		}
		_ = file.Read(nil, []string{"gone"}, func(b *change.Batch) error {
			if len(describe(b)) != b.After.Len() {
				t.Fatalf("%d changes have %d rows", b.Len(), b.After.Len())
			}
			return nil
		})
	})
}

package postgres

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// binaryTypes has each type that is copied in binary, and a column of it.
func binaryTypes() (oids []uint32, columns []change.Column) {
	const numeric20x3 = 20<<16 + 3 + 4 // with the length of a header
	oids = slices.Sorted(maps.Keys(fieldDecoders))
	for _, oid := range oids {
		columns = append(columns, change.Column{Type: (&database{moneyScale: 2}).plainType(typeUse{oid, numeric20x3})})
	}
	return oids, columns
}

// requireWhole requires that each vector has the rows, and can print them.
func requireWhole(t *testing.T, rows change.Rows, count int) {
	for i := range rows {
		if rows[i].Len() != count {
			t.Fatalf("column %d has %d rows, want %d", i, rows[i].Len(), count)
		}
		for row := range count {
			rows[i].Text(row)
		}
	}
}

func sized(field []byte) []byte { return append(be.AppendUint32(nil, uint32(len(field))), field...) }

// A row is taken whole, or refused.
func FuzzCopyRow(f *testing.F) {
	oids, columns := binaryTypes()
	var decoders []fieldDecoder
	for _, oid := range oids {
		decoders = append(decoders, fieldDecoders[oid])
	}
	for _, filler := range []byte{0, 1, 0x7f, 0x80, 0xff} {
		row := be.AppendUint16(nil, uint16(len(oids)))
		for i, d := range decoders {
			size := d.size
			if oids[i] == pgtype.NumericOID {
				size = 12
			}
			row = append(row, sized(bytes.Repeat([]byte{filler}, size))...)
		}
		f.Add(row)
		f.Add(row[:len(row)-1])
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		rows := change.NewRows(columns)
		if decodeCopyRow(message, decoders, rows) != nil {
			return
		}
		if bytes.HasPrefix(message, []byte{0xff, 0xff}) {
			requireWhole(t, rows, 0)
		} else {
			requireWhole(t, rows, 1)
		}
	})
}

// A message within a transaction gives whole changes, or an error.
func FuzzLogMessage(f *testing.F) {
	const oid = 1
	oids, columns := binaryTypes()
	tuple := func(field []byte) []byte {
		return append(be.AppendUint16(nil, uint16(len(columns))), bytes.Repeat(field, len(columns))...)
	}
	for _, text := range []string{"", "-1.5", `\x00`, "0044-03-15 01:02:03.5+00 BC", "1 year -2 days +03:00:00"} {
		values := tuple(append([]byte("t"), sized([]byte(text))...))
		f.Add(slices.Concat([]byte("I\x00\x00\x00\x01N"), values))
		f.Add(slices.Concat([]byte("U\x00\x00\x00\x01O"), values, []byte("N"), tuple([]byte("u"))))
	}
	f.Add(slices.Concat([]byte("I\x00\x00\x00\x01N"), tuple(append([]byte("b"), sized(make([]byte, 8))...))))
	f.Add(slices.Concat([]byte("D\x00\x00\x00\x01K"), tuple([]byte("n"))))
	f.Add([]byte("T\x00\x00\x00\x01\x00\x00\x00\x00\x01"))
	f.Add([]byte("T\xff\xff\xff\xff\x00\x00\x00\x00\x01"))
	f.Add([]byte("R\x00\x00\x00\x01public\x00t\x00d\x00\x02\x01id\x00\x00"))
	f.Add(append([]byte("C"), make([]byte, 25)...))

	f.Fuzz(func(t *testing.T, message []byte) {
		if len(message) == 0 {
			return
		}
		if pglogrepl.MessageType(message[0]) == pglogrepl.MessageTypeRelation { // going on would take a catalog
			if parsed, err := parse(message); err == nil && parsed.Type() != pglogrepl.MessageTypeRelation {
				t.Fatalf("parsed as %v", parsed.Type())
			}
			return
		}
		r := &relation{oid: oid, columns: columns, wanted: true}
		for i, typeOID := range oids {
			r.decoders = append(r.decoders, fieldDecoders[typeOID])
			r.inImage, r.isMoney = append(r.inImage, i > 0), append(r.isMoney, typeOID == moneyOID)
		}
		d := newDecoder(new(log), source.Request{}, checkpoint{}, func(item change.Item) error {
			if batch, ok := item.(*change.Batch); ok {
				requireWhole(t, batch.After, 1)
				requireWhole(t, batch.Before, int(batch.Changes[0].Old)+1)
			}
			return nil
		})
		d.relations[oid], d.tx = r, new(change.Tx)
		if d.decode(t.Context(), 0, message) == nil {
			if err := d.flush(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	})
}

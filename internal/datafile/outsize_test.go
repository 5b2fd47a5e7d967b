package datafile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/parquet-go/parquet-go"
)

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestEachXMLRecordHasItsOwnRation(t *testing.T) {
	element := func(n int) string { return "<a>" + strings.Repeat("x", n) + "</a>" }
	in := bufio.NewReader(strings.NewReader(strings.Repeat(element(15_000), 3) + element(30_000)))
	d := newXMLDecoder(&text{Reader: in}, Format{})
	d.longest = 20_000
	for range 3 {
		if err := d.next(new(Record)); err != nil {
			t.Fatal(err)
		}
	}
	wantRefusal(t, d.next(new(Record)), "an element is longer than")
}

func TestAParquetPageIsJudgedAndNotItsColumn(t *testing.T) {
	type row struct {
		Note string `parquet:"note,plain,snappy"`
	}
	check := func(sizes ...int) error {
		var out bytes.Buffer
		w := parquet.NewGenericWriter[row](&out, parquet.PageBufferSize(1024))
		for _, size := range sizes {
			if _, err := w.Write([]row{{strings.Repeat("x", size)}}); err != nil {
				t.Fatal(err)
			}
		}
		closed := w.Close()
		file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
		if err := errors.Join(closed, err); err != nil {
			t.Fatal(err)
		}
		return checkPages(file, 1<<20)
	}
	if err := check(600_000, 600_000); err != nil {
		t.Error(err)
	}
	wantRefusal(t, check(600_000, 1<<20), "column note has a page of more than 1 MiB")
}

func TestAnAvroBlockIsRefusedByItsDeclaredSize(t *testing.T) {
	const header, marker = "Obj\x01\x02\x16avro.schema\x0c\"long\"\x00", "0123456789abcdef"
	file := binary.AppendVarint(binary.AppendVarint([]byte(header+marker), 1), longestRecord+1)
	r := NewReader(bytes.NewReader(file), Format{Type: Avro}, new(Notes))
	defer r.Close()
	_, err := r.Next()
	wantRefusal(t, err, "a block is larger than 64 MiB")
}

func TestALongCellIsRefusedBeforeItIsHeld(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
	part, err := archive.Create("xl/sharedStrings.xml")
	for piece, n := bytes.Repeat([]byte("x"), 1<<20), 0; err == nil && n <= longestRecord; n += len(piece) {
		_, err = part.Write(piece)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	_, err = OpenWorkbook(&packed)
	wantRefusal(t, err, "a text of more than 64 MiB")
}

package datafile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Each limit holds after unpacking, so that a small file cannot ask for more.
const (
	// longestRecord bounds memory when a quote or a bracket is never closed.
	longestRecord = 64 << 20
	// deepest is for JSON and XML.
	deepest = 1000
	// mostColumns is above what warehouses allow.
	mostColumns = 4096
	// mostCSVFields bounds a record whose fields are short or empty.
	mostCSVFields = 2_000_000
	// mostSampled bounds the bytes of the records that are read ahead.
	mostSampled = 16 << 20
	// largestPage is above the 100 MB at which DuckDB ends a page of Parquet.
	largestPage = 256 << 20
	// largestWorkbook bounds the packed file, and again the parts that are unpacked in memory.
	largestWorkbook = 512 << 20
	// largestHeldSheet is the size from which a sheet, or the sheets' texts, are unpacked to disk.
	largestHeldSheet = 16 << 20
	largestUnpacked  = 8 << 30
)

func tooManyColumns(line int) *RowError {
	return &RowError{Line: line, Final: true, Reason: fmt.Sprintf("there are more than %d columns; split the file, or write its data as rows", mostColumns)}
}

// rationed fails once it has given what is left, for a parser that would gather a token of any length.
type rationed struct {
	io.Reader
	left int
	err  error
}

func (r *rationed) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, r.err
	}
	n, err := r.Reader.Read(p)
	r.left -= n
	return n, err
}

// checkPages looks through those columns of a Parquet file that have room for too large a page.
func checkPages(file *parquet.File, largest int32) error {
	for _, group := range file.Metadata().RowGroups {
		for i := range group.Columns {
			if chunk := &group.Columns[i].MetaData; chunk.TotalUncompressedSize > int64(largest) {
				if err := checkChunk(file, chunk, largest); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func checkChunk(file io.ReaderAt, chunk *format.ColumnMetaData, largest int32) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	in := bufio.NewReaderSize(io.NewSectionReader(file, start, chunk.TotalCompressedSize), bufferSize)
	for headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(in)); ; {
		var header format.PageHeader
		if headers.Decode(&header) == nil && header.UncompressedPageSize > largest {
			return fmt.Errorf("column %s has a page of more than %d MiB; write the file with smaller pages and values", strings.Join(chunk.PathInSchema, "."), largest>>20)
		}
		if skipped, _ := in.Discard(int(header.CompressedPageSize)); skipped == 0 {
			return nil // at the end, or at damage that reading will report
		}
	}
}

// outsize is why a workbook that may be whole is not opened.
type outsize struct{ error }

// checkParts judges a workbook before the library unpacks it.
func checkParts(packed []byte) error {
	var parts []*zip.File
	if archive, _ := zip.NewReader(bytes.NewReader(packed), int64(len(packed))); archive != nil { // the library reports damage
		parts = archive.File
	}
	var all, held uint64
	for _, part := range parts {
		name, size := strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")), min(part.UncompressedSize64, largestUnpacked+1)
		if all += size; size <= largestHeldSheet || !strings.HasPrefix(name, "xl/worksheets/sheet") && name != "xl/sharedstrings.xml" {
			held += size
		}
	}
	switch {
	case all > largestUnpacked:
		return outsize{fmt.Errorf("it unpacks to more than %d GiB", largestUnpacked>>30)}
	case held > largestWorkbook:
		return outsize{fmt.Errorf("its styles, pictures, pivot tables and small sheets unpack to more than %d MiB", largestWorkbook>>20)}
	}
	for _, part := range parts {
		if part.UncompressedSize64 > longestRecord && strings.HasSuffix(strings.ToLower(part.Name), ".xml") && hasLongText(part) {
			return outsize{fmt.Errorf("it has a text of more than %d MiB", longestRecord>>20)}
		}
	}
	return nil
}

func hasLongText(part *zip.File) bool {
	contents, err := part.Open()
	if err != nil {
		return false
	}
	defer contents.Close()
	in := bufio.NewReaderSize(contents, bufferSize)
	for length := 0; length <= longestRecord; {
		switch text, err := in.ReadSlice('<'); {
		case err == nil:
			length = 0
		case errors.Is(err, bufio.ErrBufferFull):
			length += len(text)
		default:
			return false
		}
	}
	return true
}

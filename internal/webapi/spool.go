package webapi

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
)

const spoolBuffer = 256 << 10

// Spool keeps records in a file without a name, which no crash can leave behind.
// Once it is finished, several may read it at a time.
type Spool struct {
	file   *os.File
	writer *bufio.Writer
	// Count is of records, and Size in bytes.
	Count int
	Size  int64
}

// NewSpool starts an empty one.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "millrace-api-")
	if err != nil {
		return nil, spoolError(err)
	}
	return &Spool{file: file, writer: bufio.NewWriterSize(file, spoolBuffer)}, spoolError(os.Remove(file.Name()))
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keep the records in a temporary file: %w; set TMPDIR to a folder with room", err)
}

// Add appends a record, with the number of the page that it came on.
func (s *Spool) Add(page int, record string) error {
	head := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(page)), uint32(len(record)))
	s.Count, s.Size = s.Count+1, s.Size+int64(len(head)+len(record))
	_, _ = s.writer.Write(head) // the next write repeats its error
	_, err := s.writer.WriteString(record)
	return spoolError(err)
}

// Finish ends the adding.
func (s *Spool) Finish() error { return spoolError(s.writer.Flush()) }

// Each visits the records in order, numbered from 0.
func (s *Spool) Each(ctx context.Context, visit func(number, page int, record string) error) error {
	reader := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.Size), spoolBuffer)
	var (
		head   [8]byte
		record []byte
	)
	for number := range s.Count {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := io.ReadFull(reader, head[:]); err != nil {
			return spoolError(err)
		}
		size := int(binary.LittleEndian.Uint32(head[4:]))
		record = slices.Grow(record[:0], size)[:size]
		if _, err := io.ReadFull(reader, record); err != nil {
			return spoolError(err)
		}
		if err := visit(number, int(binary.LittleEndian.Uint32(head[:])), string(record)); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the file.
func (s *Spool) Close() { _ = s.file.Close() } // nothing in it is needed any more

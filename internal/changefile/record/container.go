package record

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	magic      = "Obj\x01"
	layoutKey  = "millrace.layout"
	markerSize = 16
	// blockSize is how many bytes of records are compressed together.
	blockSize = 128 << 10
)

// A compressor is large, so the files of many tables share a few.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

// container is an Avro object container file in the making. Its codec is deflate, which every reader has.
type container struct {
	marker [markerSize]byte
	blocks []byte
	// open has the records of the next block, and count their number.
	open  []byte
	count int64
}

func newContainer() container {
	var c container
	_, _ = rand.Read(c.marker[:]) // documented never to fail
	return c
}

func (c *container) size() int { return len(c.blocks) + len(c.open) }

func (c *container) closeBlock() {
	if c.count == 0 {
		return
	}
	var packed bytes.Buffer
	packed.Grow(min(len(c.open)/2, blockSize))
	w, _ := compressors.Get().(*flate.Writer)
	w.Reset(&packed)
	_, _ = w.Write(c.open) // it goes into memory
	_ = w.Close()
	compressors.Put(w)
	c.blocks = append(appendBytes(appendLong(c.blocks, c.count), packed.Bytes()), c.marker[:]...)
	if c.open, c.count = c.open[:0], 0; cap(c.open) > 4*blockSize {
		c.open = nil
	}
}

func (c *container) finish(l *Layout) []byte {
	c.closeBlock()
	layout, _ := json.Marshal(l) // it is plain data
	file := appendLong([]byte(magic), 3)
	file = appendBytes(appendBytes(file, "avro.schema"), l.Schema())
	file = appendBytes(appendBytes(file, "avro.codec"), "deflate")
	file = appendBytes(appendBytes(file, layoutKey), layout)
	return append(append(append(file, 0), c.marker[:]...), c.blocks...)
}

// File is a whole file that an Encoder has written.
type File struct {
	Layout
	// IsCopy says, once Read has emitted a batch, that the records are the rows of a copy.
	IsCopy         bool
	marker, blocks []byte
}

// ErrForeign says that another program has written a file.
var ErrForeign = errors.New("it was not written by Millrace")

// Open reads a file's header.
func Open(contents []byte) (*File, error) {
	c := cursor{rest: contents}
	if string(c.take(int64(len(magic)))) != magic {
		return nil, errors.New("it is no Avro file")
	}
	var layout []byte
	c.each(func() {
		if key, value := c.bytes(), c.bytes(); string(key) == layoutKey {
			layout = value
		}
	})
	f := &File{marker: c.take(markerSize), blocks: c.rest}
	switch {
	case layout == nil:
		return nil, ErrForeign
	case c.failed || json.Unmarshal(layout, &f.Layout) != nil || len(f.Fields) == 0:
		return nil, errors.New("its header is damaged")
	case f.Format != Format:
		return nil, fmt.Errorf("it has format %d, and this version reads %d; upgrade Millrace", f.Format, Format)
	}
	return f, nil
}

// eachBlock visits the records of each block, which are valid only during the call.
func (f *File) eachBlock(visit func(count int64, records *cursor) error) error {
	var plain bytes.Buffer
	inflater := flate.NewReader(nil)
	for c := (cursor{rest: f.blocks}); len(c.rest) > 0; {
		count, packed := c.long(), c.bytes()
		if marker := c.take(markerSize); !bytes.Equal(marker, f.marker) {
			return io.ErrUnexpectedEOF
		}
		plain.Reset()
		_ = inflater.(flate.Resetter).Reset(bytes.NewReader(packed), nil) // it never fails
		if _, err := plain.ReadFrom(inflater); err != nil {
			return err
		}
		records := cursor{rest: plain.Bytes()}
		if err := visit(count, &records); err != nil {
			return err
		}
		if records.failed || len(records.rest) > 0 {
			return errMalformed
		}
	}
	return nil
}

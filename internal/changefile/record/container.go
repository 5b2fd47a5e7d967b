package record

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	magic      = "Obj\x01"
	layoutKey  = "millrace.layout"
	markerSize = 16
	// blockSize is how many bytes of records are compressed together.
	blockSize = 128 << 10
)

// container is an Avro object container file in the making. Its codec is Snappy, which takes
// a sixth of deflate's time, and gives each block a checksum.
type container struct {
	marker [markerSize]byte
	// blocks are kept apart, since a buffer that grows would copy them again and again.
	blocks [][]byte
	closed int // their size
	// open has the records of the next block, and count their number.
	open  []byte
	count int64
}

// The files of many tables share the room in which a block is compressed.
var scratches = sync.Pool{New: func() any { return new(make([]byte, 2*blockSize)) }}

func newContainer() container {
	var c container
	_, _ = rand.Read(c.marker[:]) // documented never to fail
	return c
}

func (c *container) size() int { return c.closed + len(c.open) }

func (c *container) closeBlock() {
	if c.count == 0 {
		return
	}
	scratch, _ := scratches.Get().(*[]byte)
	packed := binary.BigEndian.AppendUint32(s2.EncodeSnappy(*scratch, c.open), crc32.ChecksumIEEE(c.open))
	block := make([]byte, 0, 2*binary.MaxVarintLen64+len(packed)+markerSize)
	block = append(appendBytes(appendLong(block, c.count), packed), c.marker[:]...)
	c.blocks, c.closed = append(c.blocks, block), c.closed+len(block)
	scratches.Put(scratch)
	if c.open, c.count = c.open[:0], 0; cap(c.open) > 4*blockSize {
		c.open = nil
	}
}

func (c *container) finish(l *Layout) []byte {
	c.closeBlock()
	layout, _ := json.Marshal(l) // it is plain data
	file := appendLong([]byte(magic), 3)
	file = appendBytes(appendBytes(file, "avro.schema"), l.Schema())
	file = appendBytes(appendBytes(file, "avro.codec"), "snappy")
	file = appendBytes(appendBytes(file, layoutKey), layout)
	return bytes.Join(append([][]byte{file, {0}, c.marker[:]}, c.blocks...), nil)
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
	var plain []byte
	for c := (cursor{rest: f.blocks}); len(c.rest) > 0; {
		count, packed := c.long(), c.bytes()
		if marker := c.take(markerSize); !bytes.Equal(marker, f.marker) {
			return io.ErrUnexpectedEOF
		}
		var err error
		if plain, err = unpack(plain, packed); err != nil {
			return err
		}
		records := cursor{rest: plain}
		if err := visit(count, &records); err != nil {
			return err
		}
		if records.failed || len(records.rest) > 0 {
			return errMalformed
		}
	}
	return nil
}

// unpack gives a block's records, in a buffer if that has room.
func unpack(buffer, packed []byte) ([]byte, error) {
	const mostGain = 64 // beyond what Snappy can reach, so a damaged length takes no memory
	end := len(packed) - crc32.Size
	if length, err := s2.DecodedLen(packed); end < 0 || err != nil || length > mostGain*len(packed) {
		return nil, errMalformed
	}
	plain, err := s2.Decode(buffer[:cap(buffer)], packed[:end])
	if err != nil || crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(packed[end:]) {
		return nil, errMalformed
	}
	return plain, nil
}

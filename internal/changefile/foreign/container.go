package foreign

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"
)

const (
	magic     = "Obj\x01"
	schemaKey = "avro.schema"
	// ownKey is in the header of the files that Millrace writes.
	ownKey = "millrace.layout"
	// mostBlock leaves room for the largest value of a database.
	mostBlock = 1 << 30
)

// container is an Avro file whose header has been read.
type container struct {
	header map[string][]byte
	// rest begins with the marker that ends the header.
	rest *bufio.Reader
}

func openContainer(file io.Reader) (container, error) {
	in := bufio.NewReader(file)
	c := container{header: map[string][]byte{}, rest: in}
	start := make([]byte, len(magic))
	if _, err := io.ReadFull(in, start); err != nil || string(start) != magic {
		return c, errors.New("it is no Avro file")
	}
	var err error
	long := func() (n int64) {
		if err == nil {
			n, err = binary.ReadVarint(in)
		}
		return n
	}
	text := func() []byte {
		var read bytes.Buffer
		if size := long(); err == nil {
			_, err = io.CopyN(&read, in, size)
		}
		return read.Bytes()
	}
	for count := long(); count != 0 && err == nil; count = long() {
		if count < 0 { // the block's size follows
			count = -count
			long()
		}
		for ; count > 0 && err == nil; count-- {
			key := string(text())
			c.header[key] = text()
		}
	}
	if err != nil {
		return c, errors.New("its header is cut short")
	}
	return c, nil
}

// whole is the file again, with its header as that now is.
func (c container) whole() io.Reader {
	start := binary.AppendVarint([]byte(magic), int64(len(c.header)))
	for key, value := range c.header {
		start = append(binary.AppendVarint(start, int64(len(key))), key...)
		start = append(binary.AppendVarint(start, int64(len(value))), value...)
	}
	return io.MultiReader(bytes.NewReader(append(start, 0)), &blocks{in: c.rest, left: markerSize})
}

const (
	markerSize = 16
	// mostEmpty is the most that a codec makes of nothing.
	mostEmpty = 32
)

// blocks refuses a block that has data and counts no records, which the library would pass over.
type blocks struct {
	in *bufio.Reader
	// left is how far it is to the next block.
	left int64
}

func (b *blocks) Read(into []byte) (int, error) {
	if b.left == 0 {
		start, _ := b.in.Peek(2 * binary.MaxVarintLen64) // the end of the file is found below
		count, n := binary.Varint(start)
		size, m := binary.Varint(start[max(n, 0):])
		switch b.left = int64(n+m) + size + markerSize; {
		case n <= 0 || m <= 0 || size < 0 || size > mostBlock: // the library says what is wrong
			b.left = math.MaxInt64
		case count == 0 && size > mostEmpty:
			return 0, errors.New("a block has data and counts no records")
		}
	}
	n, err := b.in.Read(into[:min(int64(len(into)), b.left)])
	b.left -= int64(n)
	return n, err
}

// each calls visit with a function that decodes the next record, until the file ends.
func (c container) each(s *schema, visit func(decode func(into any) error) error) error {
	c.header[schemaKey] = s.plain
	records, err := ocf.NewReader(c.whole(), ocf.WithSchemaOpts(anyNames), ocf.WithDecodeOpts(avro.SkipUnknown()),
		ocf.WithMaxBlockBytes(mostBlock), ocf.WithMaxDecompressedBlockBytes(mostBlock),
		ocf.WithCodec(streamCodec{"deflate", mostBlock, func(in io.Reader) (io.Reader, error) { return flate.NewReader(in), nil }}),
		ocf.WithCodec(streamCodec{"bzip2", mostBlock, func(in io.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil }}),
		ocf.WithCodec(streamCodec{"xz", mostBlock, func(in io.Reader) (io.Reader, error) { return xz.NewReader(in) }}))
	if err != nil {
		return libraryDamage(err)
	}
	defer records.Close()
	ended := false
	decode := func(into any) error {
		if err := records.Decode(into); err != nil {
			ended = errors.Is(err, io.EOF)
			return libraryDamage(err)
		}
		return nil
	}
	for err == nil {
		err = visit(decode)
	}
	if ended {
		return nil
	}
	return err
}

// damage is what is wrong with a file's contents.
type damage struct{ error }

func damagef(format string, args ...any) error { return damage{fmt.Errorf(format, args...)} }

var errLargeBlock = fmt.Errorf("a block of its Avro is larger than %d GiB once unpacked, and must be split", mostBlock>>30)

// libraryDamage keeps only the cause of an error, whose beginning may spell out Go's types.
func libraryDamage(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return damagef("it is cut short")
	}
	text := err.Error()
	if errors.Is(err, errLargeBlock) || errors.Is(err, zstd.ErrDecoderSizeExceeded) || strings.Contains(text, "raise WithMax") { // the last has no code
		return misfit{errLargeBlock} // which restoring would not mend
	}
	if at := strings.LastIndex(text, "avro: "); at >= 0 {
		text = text[at+len("avro: "):]
	}
	return damagef("it is corrupt (%s)", strings.TrimPrefix(text, "ocf: "))
}

// misfit is why a record that is whole is no change as the agent writes them.
type misfit struct{ error }

// streamCodec reads a compression that the Avro library lacks, or would unpack in full before it refused a block.
type streamCodec struct {
	name string
	most int64
	open func(io.Reader) (io.Reader, error)
}

func (c streamCodec) Name() string                  { return c.name }
func (streamCodec) Compress([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }
func (streamCodec) Close() error                    { return nil }

// Decompress measures a large block before it holds it.
func (c streamCodec) Decompress(block []byte) ([]byte, error) {
	in, err := c.open(bytes.NewReader(block))
	if err != nil {
		return nil, err
	}
	small := c.most / 16
	plain, err := io.ReadAll(io.LimitReader(in, small))
	if err != nil || int64(len(plain)) < small {
		return plain, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(in, c.most-small+1))
	if err != nil {
		return nil, err
	}
	if small+more > c.most {
		return nil, errLargeBlock
	}
	if in, err = c.open(bytes.NewReader(block)); err != nil {
		return nil, err
	}
	plain = make([]byte, small+more)
	_, err = io.ReadFull(in, plain)
	return plain, err
}

package record

import (
	"encoding/binary"
	"errors"
)

// Avro's long is the zigzag varint that package binary has.
func appendLong(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(appendLong(dst, int64(len(value))), value...)
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// The first bytes of a union's branches.
const (
	nullBranch   = 0
	secondBranch = 2
	thirdBranch  = 4
)

var errMalformed = errors.New("its records do not follow its schema")

// cursor reads Avro's primitives. After a mistake it stays failed, and gives zeros.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) long() int64 {
	n, size := binary.Varint(c.rest)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// present reads which branch of an optional value follows.
func (c *cursor) present() bool { return c.long() != 0 }

// fixed reads a little-endian number of up to eight bytes.
func (c *cursor) fixed(size int64) uint64 {
	var padded [8]byte
	copy(padded[:], c.take(size))
	return binary.LittleEndian.Uint64(padded[:])
}

// each visits the items of an array or a map.
func (c *cursor) each(item func()) {
	for n := c.long(); n > 0; n = c.long() {
		for ; n > 0 && !c.failed; n-- {
			item()
		}
	}
}

package binlog

import "errors"

// ErrMalformed says that an event does not have the form of its type.
var ErrMalformed = errors.New("malformed event in the binary log")

// cursor reads the fields of an event. Past the end it gives zeros and stays
// failed, so that a parser need check only once.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) err() error {
	if c.failed {
		return ErrMalformed
	}
	return nil
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.rest, c.failed = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// uint reads a little-endian number of the given size.
func (c *cursor) uint(size int) uint64 { return LittleEndian(c.take(size)) }

func (c *cursor) int(size int) int { return int(c.uint(size)) }

// packed reads the protocol's length-encoded integer.
func (c *cursor) packed() int {
	switch first := c.int(1); first {
	case 0xfc:
		return c.int(2)
	case 0xfd:
		return c.int(3)
	case 0xfe:
		return c.int(8)
	default:
		return first
	}
}

// bitmap reads a bit for each of n things.
func (c *cursor) bitmap(n int) bitmap {
	c.failed = c.failed || n < 0
	return c.take((n + 7) / 8)
}

type bitmap []byte

func (b bitmap) has(i int) bool { return i/8 < len(b) && b[i/8]&(1<<(i%8)) != 0 }

// LittleEndian reads a number of up to eight bytes.
func LittleEndian(b []byte) (n uint64) {
	for i, digit := range b {
		n |= uint64(digit) << (8 * i)
	}
	return n
}

// BigEndian reads a number of up to eight bytes.
func BigEndian(b []byte) (n uint64) {
	for _, digit := range b {
		n = n<<8 | uint64(digit)
	}
	return n
}

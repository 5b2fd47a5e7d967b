package binlog

import (
	"encoding/hex"
	"math/bits"
	"strconv"
	"time"
)

// GTID names a transaction on every server that has it. The zero GTID is that
// of a server that assigns none.
type GTID struct {
	// Origin is MySQL's "uuid" or "uuid:tag", or MariaDB's "domain-server".
	Origin string
	Number uint64
}

func (g GTID) String() string {
	switch {
	case g.Origin == "":
		return ""
	case isMariaDB(g.Origin):
		return g.Origin + "-" + strconv.FormatUint(g.Number, 10)
	default:
		return g.Origin + ":" + strconv.FormatUint(g.Number, 10)
	}
}

const uuidLength = 36

func isMariaDB(origin string) bool { return len(origin) < uuidLength }

// Opening is the content of a Begin event.
type Opening struct {
	GTID GTID
	// Time is that of the commit.
	Time time.Time
	// Open says that a transaction has begun. Otherwise a BEGIN follows, or
	// one statement that stands alone.
	Open bool
	// XA says that the transaction ends in a Prepare event.
	XA bool
}

// Opening reads a Begin event.
func (e Event) Opening() (Opening, error) {
	c, o := e.body(), Opening{Time: time.Unix(e.Seconds(), 0)}
	switch e.code() {
	case typeMariaGTID:
		const standalone, preparedXA = 1, 64
		number, domain, flags := c.uint(8), c.uint(4), c.int(1)
		o.GTID = GTID{Origin: strconv.FormatUint(domain, 10) + "-" + strconv.FormatUint(uint64(e.ServerID()), 10), Number: number}
		o.Open, o.XA = flags&standalone == 0, flags&preparedXA != 0
	case typeTaggedGTID:
		o.readTagged(&c)
	default:
		c.take(1)
		if uuid, number := c.take(16), c.uint(8); e.code() == typeGTID && !c.failed {
			o.GTID = GTID{Origin: formatUUID(uuid), Number: number}
		}
		const clockSize, timeSize = 17, 7
		if len(c.rest) >= clockSize+timeSize {
			c.take(clockSize)
			o.Time = time.UnixMicro(int64(c.uint(timeSize) &^ (1 << 55))) // the top bit says that a second time follows
		}
	}
	o.Time = o.Time.UTC()
	return o, c.err()
}

// readTagged reads the format of MySQL 8.3, in which each field follows its number.
func (o *Opening) readTagged(c *cursor) {
	const uuidField, numberField, tagField, timeField = 1, 2, 3, 6
	for range 3 { // the format's version, the size, and the last field that matters
		c.varint()
	}
	for len(c.rest) > 0 {
		switch c.varint() {
		case uuidField:
			var uuid [16]byte
			for i := range uuid {
				uuid[i] = byte(c.varint())
			}
			o.GTID.Origin = formatUUID(uuid[:])
		case numberField:
			o.GTID.Number = c.varint() >> 1 // the lowest bit is the sign
		case tagField:
			if tag := c.take(int(c.varint())); len(tag) > 0 {
				o.GTID.Origin += ":" + string(tag)
			}
		case timeField:
			o.Time = time.UnixMicro(int64(c.varint()))
			return
		default:
			c.varint()
		}
	}
}

// varint reads a number whose first byte has a low one bit for each byte that follows.
func (c *cursor) varint() uint64 {
	first := c.uint(1)
	more := bits.TrailingZeros8(^uint8(first))
	if more == 8 {
		return c.uint(8)
	}
	return (first | c.uint(more)<<8) >> (more + 1)
}

func formatUUID(b []byte) string {
	digits := hex.EncodeToString(b)
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

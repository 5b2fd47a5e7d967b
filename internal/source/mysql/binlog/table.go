package binlog

import "fmt"

// Type is how a column's values are stored in row images.
type Type uint8

// The types, by the servers' numbers.
const (
	Tiny      Type = 1
	Short     Type = 2
	Long      Type = 3
	Float     Type = 4
	Double    Type = 5
	LongLong  Type = 8
	Int24     Type = 9
	Date      Type = 10
	Year      Type = 13
	VarChar   Type = 15
	Bit       Type = 16
	Timestamp Type = 17
	DateTime  Type = 18
	Time      Type = 19
	Vector    Type = 242
	JSON      Type = 245
	Decimal   Type = 246
	Enum      Type = 247
	Set       Type = 248
	Blob      Type = 252
	Char      Type = 254
	Geometry  Type = 255
)

var fixedSizes = map[Type]int{Tiny: 1, Short: 2, Long: 4, LongLong: 8, Int24: 3, Date: 3, Year: 1, Timestamp: 4, DateTime: 5, Time: 3}

// Column is all that the log says of a column unless binlog_row_metadata is
// FULL: not its name, its sign, its character set or its labels.
type Column struct {
	Type Type
	// Length is a Decimal's digits, or the bytes of a Char.
	Length int
	// Scale is the digits after the point, of a Decimal or of seconds.
	Scale int
	// A value has size bytes, or as many as a prefix of that many bytes says.
	size, prefix int
}

// Table is the content of a TableMap event.
type Table struct {
	Columns []Column
	// Names and Labels are set if the server logs them. Labels has those of
	// each Enum and Set, by its place, in the column's character set.
	Names  []string
	Labels map[int][][]byte

	jsonColumns int
}

// TableID is the number by which a statement's row events name a TableMap event.
func (e Event) TableID() uint64 {
	c := e.body()
	return c.uint(6)
}

// Definition is what two TableMap events share if they say the same.
func (e Event) Definition() []byte { return e[headerSize:] }

// TableName reads the name in a TableMap event.
func (e Event) TableName() (schema, table string, err error) {
	c := e.body()
	schema, table = readTableName(&c)
	return schema, table, c.err()
}

func readTableName(c *cursor) (schema, table string) {
	c.take(8) // the id and flags
	schema = string(c.take(c.int(1)))
	c.take(1)
	table = string(c.take(c.int(1)))
	c.take(1)
	return schema, table
}

// Table reads a TableMap event. The result does not share the event's memory.
func (e Event) Table() (*Table, error) {
	c := cursor{rest: append([]byte(nil), e.Definition()...)}
	readTableName(&c)
	types := c.take(c.packed())
	details := cursor{rest: c.take(c.packed())}
	t := &Table{Columns: make([]Column, len(types)), Labels: map[int][][]byte{}}
	for i, code := range types {
		column, known := readColumn(Type(code), &details)
		if !known {
			return nil, fmt.Errorf("column %d has the unknown type %d in the log", i+1, code)
		}
		if t.Columns[i] = column; column.Type == JSON {
			t.jsonColumns++
		}
	}
	c.bitmap(len(types)) // which may be NULL
	t.readOptional(&c)
	c.failed = c.failed || details.failed
	return t, c.err()
}

func readColumn(t Type, details *cursor) (c Column, known bool) {
	c = Column{Type: t, size: fixedSizes[t]}
	switch t {
	case Float, Double:
		c.size = details.int(1)
	case Timestamp, DateTime, Time:
		c.Scale = details.int(1)
		c.size += (c.Scale + 1) / 2
		return c, c.Scale <= 6
	case Blob, Geometry, JSON, Vector:
		c.prefix = details.int(1)
	case VarChar:
		c.prefix = prefixFor(details.int(2))
	case Bit:
		c.size = min(details.int(1), 1) + details.int(1)
	case Decimal:
		c.Length, c.Scale = details.int(1), details.int(1)
		if c.Scale > c.Length {
			return c, false
		}
		c.size = decimalSize(c.Length, c.Scale)
	case Char:
		// The first byte is the true type, with the length's top bits folded in.
		first, second := details.int(1), details.int(1)
		if c.Type = Type(first | 0x30); c.Type != Char {
			c.size = second
			break
		}
		c.Length = second | (first&0x30^0x30)<<4
		c.prefix = prefixFor(c.Length)
	}
	return c, c.size+c.prefix > 0
}

func prefixFor(maxLength int) int {
	if maxLength > 255 {
		return 2
	}
	return 1
}

func (t *Table) readOptional(c *cursor) {
	const names, setLabels, enumLabels = 4, 5, 6
	for len(c.rest) > 0 {
		field := c.int(1)
		value := cursor{rest: c.take(c.packed())}
		for i, column := range t.Columns {
			switch {
			case field == names:
				t.Names = append(t.Names, string(value.take(value.packed())))
			case field == setLabels && column.Type == Set, field == enumLabels && column.Type == Enum:
				for n := value.packed(); n > 0 && !value.failed; n-- {
					t.Labels[i] = append(t.Labels[i], value.take(value.packed()))
				}
			}
		}
		c.failed = c.failed || value.failed
	}
}

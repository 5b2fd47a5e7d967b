package binlog

// Presence says what a row image has of a column.
type Presence uint8

// The presences.
const (
	// Absent is a column that binlog_row_image leaves out.
	Absent Presence = iota
	Null
	Whole
	// Patch is a JSON value given as changes to the old one.
	Patch
)

// Field is one column of a row image.
type Field struct {
	Presence Presence
	Data     []byte
}

// Rows reads the rows of an Insert, Update or Delete event. It can be used for
// one event after another.
type Rows struct {
	// Before and After are the row that Next has found. An insert has no
	// Before, and a delete no After.
	Before, After []Field

	table         *Table
	before, after image
	patched       bool
	c             cursor
}

// image says which columns an event's old or new images have.
type image struct {
	has   bitmap
	count int
}

// ChecksForeignKeys reports whether the session of a row event had
// foreign_key_checks on, without which nothing cascades.
func (e Event) ChecksForeignKeys() bool {
	const noChecks = 2
	c := e.body()
	c.take(6)
	return c.int(2)&noChecks == 0
}

// Reset starts on an event of the given table.
func (r *Rows) Reset(e Event, table *Table) (err error) {
	c, form := e.body(), forms[e.code()]
	c.take(8) // the table and flags
	if form.extra {
		c.take(c.int(2) - 2)
	}
	if c.packed() != len(table.Columns) {
		return ErrMalformed
	}
	r.table, r.patched = table, e.code() == typePartialUpdate
	r.Before, r.After = r.Before[:0], r.After[:0]
	if form.kind != Insert {
		r.before, r.Before = r.readImage(&c), append(r.Before, make([]Field, len(table.Columns))...)
	}
	if form.kind != Delete {
		r.after, r.After = r.readImage(&c), append(r.After, make([]Field, len(table.Columns))...)
	}
	if form.compressed && !c.failed {
		if c.rest, err = inflate(c.rest); err != nil {
			return err
		}
	}
	r.c = c
	return c.err()
}

func (r *Rows) readImage(c *cursor) image {
	m := image{has: c.bitmap(len(r.table.Columns))}
	for i := range r.table.Columns {
		if m.has.has(i) {
			m.count++
		}
	}
	return m
}

// Empty reports whether the event's rows take no bytes, as those of nothing but
// defaults may. They cannot be counted.
func (r *Rows) Empty() bool { return len(r.c.rest) == 0 }

// Next moves to the next row. After the last, see Err.
func (r *Rows) Next() bool {
	left := len(r.c.rest)
	if left == 0 {
		return false
	}
	if len(r.Before) > 0 {
		r.cut(r.Before, r.before, nil)
	}
	var patches bitmap
	if r.patched && r.c.packed()&1 != 0 {
		patches = r.c.bitmap(r.table.jsonColumns)
	}
	if len(r.After) > 0 {
		r.cut(r.After, r.after, patches)
	}
	r.c.failed = r.c.failed || len(r.c.rest) == left
	return !r.c.failed
}

// Err says whether the event was malformed.
func (r *Rows) Err() error { return r.c.err() }

func (r *Rows) cut(fields []Field, m image, patches bitmap) {
	nulls := r.c.bitmap(m.count)
	present, documents := 0, 0
	for i := range fields {
		column, presence := &r.table.Columns[i], Whole
		if column.Type == JSON {
			if patches.has(documents) {
				presence = Patch
			}
			documents++
		}
		switch {
		case !m.has.has(i):
			fields[i] = Field{}
			continue
		case nulls.has(present):
			fields[i] = Field{Presence: Null}
		case column.prefix > 0:
			fields[i] = Field{presence, r.c.take(r.c.int(column.prefix))}
		default:
			fields[i] = Field{presence, r.c.take(column.size)}
		}
		present++
	}
}

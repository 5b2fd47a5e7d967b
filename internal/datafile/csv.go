package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// csvDecoder is our own, since encoding/csv has no long delimiters, escapes or
// choice of quote, and does not tell "" from nothing.
type csvDecoder struct {
	*text
	marks
	format Format
	// special flags the bytes with which a mark can start.
	special [256]bool
	// oneByteMarks says that readSimpleLine applies.
	oneByteMarks bool
	// data holds the record's fields, which end where spans say.
	data  []byte
	spans []span
	// flaw is what is wrong with the record, which is still read to its end.
	flaw string
}

type span struct {
	end             int
	quoted, escaped bool
}

func newCSVDecoder(t *text, f Format) (*csvDecoder, error) {
	m, err := f.marks()
	if err != nil {
		return nil, err
	}
	if m.record == "\r\n" {
		m.record = "\n"
	}
	// Old Macintosh files would otherwise be one line, and that the header.
	if head, _ := t.Peek(bufferSize); m.record == "\n" && !bytes.Contains(head, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(head, []byte("\r")), []byte("\r")) {
		m.record = "\r"
	}
	d := &csvDecoder{text: t, marks: m, format: f}
	d.oneByteMarks = m.record == "\n" && len(m.field) == 1 && m.field != "\r" && len(m.quote) <= 1 && m.quote != " " && m.quote != "\t"
	for _, mark := range []string{m.record, m.field, m.quote, m.escape, m.escapeUnenclosed, "\r", "\n"} {
		if mark != "" {
			d.special[mark[0]] = true
		}
	}
	for range f.SkipLines {
		for !d.endOfRecord() && !d.skip("\n") {
			if _, err := d.ReadByte(); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

func (d *csvDecoder) endOfRecord() bool {
	if (d.record == "\n" || d.record == "\r") && d.skip("\r\n") {
		return true
	}
	ended := d.skip(d.record)
	if ended && d.record == "\r" {
		d.line++
	}
	return ended
}

func (d *csvDecoder) next(into *Record) error {
	for {
		into.Line, d.data, d.spans, d.flaw = d.line, d.data[:0], d.spans[:0], ""
		if _, err := d.Peek(1); err != nil {
			return err
		}
		for more := !d.readSimpleLine(); more; {
			var err error
			if more, err = d.readField(); err != nil {
				return err
			}
		}
		if d.flaw != "" {
			return &RowError{Line: into.Line, Reason: d.flaw, Text: d.joined()}
		}
		if blank := len(d.spans) == 1 && !d.spans[0].quoted && len(bytes.TrimSpace(d.data)) == 0; !blank || !d.format.SkipBlankLines {
			return d.fill(into)
		}
	}
}

// joined gives the record's fields without their quotes.
func (d *csvDecoder) joined() string {
	var texts []string
	start := 0
	for _, s := range d.spans {
		texts, start = append(texts, strings.ToValidUTF8(string(d.data[start:s.end]), replacement)), s.end
	}
	return strings.Join(texts, d.field)
}

// readField reports whether another field follows.
func (d *csvDecoder) readField() (more bool, err error) {
	if len(d.spans) == mostCSVFields {
		return false, fmt.Errorf("a record has more than %d fields; look there for missing line breaks, or write its data as rows", mostCSVFields)
	}
	d.skipSpace()
	s := span{quoted: d.skip(d.quote)}
	if s.quoted {
		if err := d.readQuoted(); err != nil {
			return false, err
		}
		d.skipSpace()
	}
	start := len(d.data)
	for {
		if err := d.readPlain(); isEOF(err) {
			break
		} else if err != nil {
			return false, err
		}
		if more = d.skip(d.field); more || d.endOfRecord() {
			break
		}
		if d.skip(d.escapeUnenclosed) {
			s.escaped = d.readEscaped(d.escapeUnenclosed, d.field, d.record, d.quote, "\r\n", "\r") || s.escaped
		} else {
			d.takeByte()
		}
	}
	if s.quoted && len(d.data) > start {
		d.flaw = cmp.Or(d.flaw, fmt.Sprintf("%s follows the closing quote of field %d; check fieldDelimiter and escape", excerpt(d.data[start:]), len(d.spans)+1))
	}
	s.end = len(d.data)
	d.spans = append(d.spans, s)
	return more, nil
}

var errTooLong = fmt.Errorf("a record is longer than %d MiB; check the quotes and delimiters, or stripOuterArray", longestRecord>>20)

func (d *csvDecoder) readQuoted() error {
	for {
		switch err := d.readPlain(); {
		case isEOF(err):
			return fmt.Errorf("the quote that opens field %d is never closed", len(d.spans)+1)
		case err != nil:
			return err
		case d.skip(d.escape):
			d.readEscaped(d.escape, d.quote, d.field, d.record)
		case !d.skip(d.quote):
			d.takeByte()
		case d.skip(d.quote):
			d.data = append(d.data, d.quote...)
		default:
			return nil
		}
	}
}

// readPlain takes the bytes up to one that may start a mark.
func (d *csvDecoder) readPlain() error {
	for len(d.data) <= longestRecord {
		ahead, err := d.available()
		if err != nil {
			return err
		}
		n := 0
		for n < len(ahead) && !d.special[ahead[n]] {
			n++
		}
		d.data = append(d.data, ahead[:n]...)
		_, _ = d.Discard(n) // they are in the buffer
		if n < len(ahead) {
			return nil
		}
	}
	return errTooLong
}

// readEscaped follows an escape, which stands for itself unless it or one of
// the marks comes next.
func (d *csvDecoder) readEscaped(escape string, marks ...string) bool {
	for _, mark := range append(marks, escape) {
		if d.skip(mark) {
			d.data = append(d.data, mark...)
			return true
		}
	}
	d.data = append(d.data, escape...)
	return false
}

// takeByte follows a readPlain, which has seen the byte.
func (d *csvDecoder) takeByte() {
	c, _ := d.ReadByte()
	if d.data = append(d.data, c); c == '\n' {
		d.line++
	}
}

func (d *csvDecoder) skipSpace() {
	for skipped := d.format.TrimSpace; skipped; {
		skipped = !strings.HasPrefix(d.field, " ") && d.skip(" ") || !strings.HasPrefix(d.field, "\t") && d.skip("\t")
	}
}

func (d *csvDecoder) fill(into *Record) error {
	into.Fields = into.Fields[:0]
	start := 0
	for _, s := range d.spans {
		value, err := d.valid(d.data[start:s.end], into.Line)
		if bad, ok := errors.AsType[*RowError](err); ok {
			bad.Text = d.joined()
			return bad
		}
		if start = s.end; d.format.TrimSpace && !s.quoted {
			for len(value) > 0 && (value[len(value)-1] == ' ' || value[len(value)-1] == '\t') {
				value = value[:len(value)-1]
			}
		}
		if d.quote == "" && d.format.Quote == "" && len(value) > 0 && value[0] == '"' {
			d.notes.add(Note{What: "fields that keep their quotes, as fieldOptionallyEnclosed is not set", Line: into.Line})
		}
		if s.escaped && d.format.EscapeUnenclosed == "" {
			d.notes.add(Note{What: "fields with a backslash read as an escape, as escapeUnenclosedField is not NONE", Line: into.Line})
		}
		isText := s.escaped || s.quoted && string(value) == `\N` // as an unload writes that text
		null := len(value) == 0 && !s.quoted && !d.format.KeepEmpty || !isText && isOneOf(value, d.nulls)
		into.Fields = append(into.Fields, Field{Text: value, Null: null})
	}
	return nil
}

func isOneOf(value []byte, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return text == string(value) })
}

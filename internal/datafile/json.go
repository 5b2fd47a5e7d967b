package datafile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// jsonDecoder cuts a file into documents and leaves the parsing to encoding/json,
// whose own decoder knows no lines and cannot go on after a bad one.
type jsonDecoder struct {
	*text
	format Format
	// inArray is set between the brackets of an outer array that is stripped.
	inArray bool
	// inLines says that the file is known to have a document on each line.
	inLines bool
	// inWrapper is set between the brackets of a wrapped array that is streamed.
	inWrapper bool
	// longest, if set, takes the place of longestRecord.
	longest int
	// columnDepth is how deep in a document each field outside arrays is sure to be a column.
	columnDepth int
	raw         []byte
	// open holds the brackets that are yet to be closed.
	open []byte
	// depth is the most that there were.
	depth   int
	compact bytes.Buffer
}

func (d *jsonDecoder) next(into *Record) error {
	err := d.findDocument()
	if into.Line = d.line; err != nil {
		return err
	}
	return d.readDocument(into)
}

// readDocument takes the value that comes next, on the record's line.
func (d *jsonDecoder) readDocument(into *Record) error {
	if err := d.cutDocument(into.Line); err != nil {
		return err
	}
	raw, err := d.valid(d.raw, into.Line)
	if err != nil {
		return err
	}
	if d.depth > deepest && len(d.open) == 1 { // its brackets balance, so the next can be found
		return &RowError{Line: into.Line, Reason: fmt.Sprintf("the record is nested more than %d levels deep", deepest), Text: string(raw)}
	}
	d.compact.Reset()
	if err := json.Compact(&d.compact, raw); err != nil {
		return d.syntaxError(into.Line, raw)
	}
	document, err := tidy(d.compact.Bytes(), d.format)
	if err != nil {
		return &RowError{Line: into.Line, Reason: err.Error(), Text: string(raw)}
	}
	into.Fields = append(into.Fields[:0], Field{Text: document, IsJSON: true})
	return nil
}

// syntaxError passes over the rest of the line. Only where each document has a
// line to itself is it then sure what comes next.
func (d *jsonDecoder) syntaxError(line int, raw []byte) error {
	bad := &RowError{Line: line, Final: d.inArray || d.inWrapper || d.line > line, Text: string(raw)}
	err := json.Unmarshal(raw, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		bad.Line += bytes.Count(raw[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	bad.Reason = "not valid JSON: " + err.Error()
	for !bad.Final && !d.skip("\n") {
		if _, err := d.ReadByte(); err != nil {
			break
		}
	}
	return bad
}

// findDocument passes over what lies between documents.
func (d *jsonDecoder) findDocument() error {
	for {
		ahead, err := d.Peek(1)
		switch {
		case isEOF(err) && d.inArray:
			return errors.New("the outer array is never closed")
		case err != nil:
			return err
		case ahead[0] == '[' && d.format.StripOuter && !d.inArray, ahead[0] == ']' && d.inArray:
			d.inArray = !d.inArray
		case ahead[0] == '\n':
			d.line++
		case strings.IndexByte(" \t\r,", ahead[0]) < 0:
			return nil
		}
		_, _ = d.Discard(1) // it is in the buffer
	}
}

// cutDocument reads until the brackets balance, or the document is plainly broken.
func (d *jsonDecoder) cutDocument(line int) error {
	d.raw, d.open, d.depth = d.raw[:0], d.open[:0], 0
	var inString, escaped bool
	for columns, longest := 1, cmp.Or(d.longest, longestRecord); len(d.raw) <= longest; {
		c, err := d.ReadByte()
		if isEOF(err) {
			return nil
		} else if err != nil {
			return err
		}
		endsWord := !inString && len(d.open) == 0 && len(d.raw) > 0 && strings.IndexByte(" \t\r\n,]", c) >= 0
		if endsWord || c == '\n' && (inString || d.isCutShort()) {
			return d.UnreadByte()
		}
		d.raw = append(d.raw, c)
		switch {
		case escaped:
			escaped = false
		case inString && c != '"':
			escaped = c == '\\'
		case c == '"':
			if inString = !inString; !inString && len(d.open) == 0 {
				return nil
			}
		case c == '\n':
			d.line++
		case c == ',' && len(d.open) > 0 && len(d.open) <= d.columnDepth && bytes.IndexByte(d.open, '[') < 0:
			if columns++; columns > mostColumns {
				return tooManyColumns(line)
			}
		case c == '{' || c == '[':
			d.open = append(d.open, c)
			d.depth = max(d.depth, len(d.open))
		case c == '}' || c == ']':
			if len(d.open) <= 1 {
				return nil
			}
			d.open = d.open[:len(d.open)-1]
		}
	}
	return errTooLong
}

// isCutShort reports, after a line break, that the next line opens an object
// where this document can have none, or that one of JSON Lines goes no further. It leaves the line break to be unread.
func (d *jsonDecoder) isCutShort() bool {
	_ = d.UnreadByte() // one was just read
	ahead, _ := d.Peek(2)
	opens, ends := string(ahead) == "\n{", len(bytes.Trim(ahead, "\r\n")) == 0
	_, _ = d.ReadByte() // the same again
	if d.inLines && (opens || ends) && bytes.IndexByte(d.raw, '\n') < 0 {
		return true
	}
	if !opens {
		return false
	}
	sofar := bytes.TrimSpace(d.raw)
	last := sofar[len(sofar)-1]
	return last != ':' && last != '[' && (last != ',' || d.open[len(d.open)-1] != '[')
}

package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

// unwrapper gives a file's documents, but in place of one that is too long to
// hold, the records of the array that it wraps.
//
// They are the ones that the whole document would give. What would have made it
// a bad row, or no envelope, may show only after some were given, and so fails the file.
type unwrapper struct {
	*jsonDecoder
	file *File
	// guess allows the next document to be taken for an envelope, and guessed is then its field.
	guess   bool
	guessed *string
	// head is the document up to the array, start its line, and given the count of its records so far.
	head         string
	start, given int
}

// standIn takes the array's place, so that the rest of the document can be judged.
const standIn = "[{}]"

func (u *unwrapper) next(into *Record) error {
	for {
		if !u.inWrapper {
			err := u.jsonDecoder.next(into)
			guess := u.guess
			if u.guess = false; !errors.Is(err, errTooLong) || u.file.hints.Records == "." {
				return err
			}
			if u.start = into.Line; !u.enter(guess) {
				return u.refusal()
			}
		}
		err := u.readElement(into)
		if bad, ok := errors.AsType[*RowError](err); ok {
			bad.Final = true
		}
		if err != nil {
			return err
		}
		if into.Line = u.start; u.inWrapper {
			return nil
		}
	}
}

// enter looks for the array in what was read of the document, and goes back to its first record.
func (u *unwrapper) enter(guess bool) bool {
	read := string(u.raw)
	var array gjson.Result
	if path := u.file.hints.Records; path != "" {
		array = gjson.Get(read, path)
	} else if guess {
		for name, value := range gjson.Parse(read).ForEach {
			if value.IsArray() && strings.HasPrefix(strings.TrimSpace(value.Raw[1:]), "{") {
				array, u.guessed = value, new(strings.Clone(name.Str))
				break
			}
		}
	}
	u.raw, u.head, u.given = nil, strings.Clone(read[:array.Index]), 0
	if !array.IsArray() || array.Index == 0 || !u.leadsToArray([]byte(u.head+standIn)) {
		u.guessed = nil
		return false
	}
	u.unread(read[array.Index+1:])
	u.inWrapper = true
	return true
}

// leadsToArray reports whether the records of a document would be taken from its standIn.
func (u *unwrapper) leadsToArray(document []byte) bool {
	if u.guessed != nil {
		name, _ := u.file.envelopeOf(document)
		return name != nil && *name == *u.guessed
	}
	array := gjson.GetBytes(document, u.file.hints.Records)
	return array.Index == len(u.head) && array.Raw == standIn
}

// readElement reads the next record, or else the rest of the document.
func (u *unwrapper) readElement(into *Record) error {
	u.skipSpace()
	if into.Line = u.line; u.skip("]") {
		return u.leave(into)
	}
	parted := u.given == 0 || u.skip(",")
	u.skipSpace()
	into.Line = u.line
	switch _, err := u.Peek(1); {
	case isEOF(err):
		return errors.New("the array of records is never closed")
	case err != nil:
		return err
	case !parted:
		return errors.New("a comma is missing between two records")
	}
	u.given++
	return u.readDocument(into)
}

// leave checks what is around the array.
func (u *unwrapper) leave(into *Record) error {
	u.unread(u.head + standIn)
	into.Line = u.start
	if err := u.readDocument(into); errors.Is(err, errTooLong) {
		return &RowError{Line: u.start, Reason: fmt.Sprintf("the fields beside the records are longer than %d MiB; remove them, or write the records as JSON Lines", longestRecord>>20)}
	} else if err != nil {
		return err
	}
	if u.inWrapper = false; u.guessed == nil {
		return nil
	}
	if err := u.findDocument(); err != nil && !isEOF(err) {
		return err
	} else if err == nil || !u.leadsToArray(into.Fields[0].Text) {
		return u.refusal()
	}
	return io.EOF
}

func (u *unwrapper) refusal() *RowError {
	hints := u.file.hints
	reason := "if it wraps the records, name their field with " + hints.Setting("records", "FIELD")
	if hints.Records != "" {
		reason = fmt.Sprintf("no array %s starts in that much of it: correct %s", hints.Records, hints.Setting("records", hints.Records))
	}
	return &RowError{Line: u.start, Final: true,
		Reason: fmt.Sprintf("a document is longer than %d MiB; %s, or else look there for a quote or a bracket that is never closed", longestRecord>>20, reason)}
}

// unread puts text before the rest of the file.
func (u *unwrapper) unread(text string) {
	u.Reader = bufio.NewReaderSize(io.MultiReader(strings.NewReader(text), u.Reader), bufferSize)
	u.line -= strings.Count(text, "\n")
}

func (u *unwrapper) skipSpace() {
	for {
		ahead, _ := u.available() // the next read meets any error again
		space := len(ahead) - len(bytes.TrimLeft(ahead, " \t\r\n"))
		if space == 0 {
			return
		}
		u.line += bytes.Count(ahead[:space], []byte("\n"))
		_, _ = u.Discard(space) // they are in the buffer
	}
}

package datafile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
)

var (
	errLongElement = fmt.Errorf("an element is longer than %d MiB; if it wraps the records, set stripOuterElement", longestRecord>>20)
	errDeepElement = fmt.Errorf("elements are nested more than %d levels deep; check that each is closed", deepest)
)

// xmlDecoder gives an element the form that it has in a VARIANT: "@" is its
// name, "@NAME" an attribute, and "$" its content, an array if it has several parts.
type xmlDecoder struct {
	tokens *xml.Decoder
	format Format
	inRoot bool
	in     *rationed
	// longest is the ration of each record.
	longest int
}

func newXMLDecoder(t *text, f Format) *xmlDecoder {
	in := &rationed{Reader: t.Reader, err: errLongElement}
	tokens := xml.NewDecoder(in)
	tokens.CharsetReader = func(name string, in io.Reader) (io.Reader, error) {
		charset, err := encodingNamed(name)
		if t.decoded || charset == nil {
			return in, err
		}
		return charset.NewDecoder().Reader(in), nil
	}
	return &xmlDecoder{tokens: tokens, format: f, in: in, longest: longestRecord}
}

func (d *xmlDecoder) next(into *Record) error {
	for {
		into.Line, _ = d.tokens.InputPos()
		d.in.left = d.longest
		token, err := d.tokens.RawToken()
		if isEOF(err) && d.inRoot {
			return errors.New("the outer element is never closed")
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			d.inRoot = false
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				return errors.New(excerpt(text) + " is outside any record's element")
			}
		case xml.StartElement:
			if d.format.StripOuter && !d.inRoot {
				d.inRoot = true
				continue
			}
			document, err := d.element(token, 0)
			into.Fields = append(into.Fields[:0], Field{Text: document, IsJSON: true})
			return err
		}
	}
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func (d *xmlDecoder) element(start xml.StartElement, depth int) ([]byte, error) {
	parts, err := d.content(start.Name, depth)
	if err != nil {
		return nil, err
	}
	out := appendKey([]byte("{"), "$")
	switch len(parts) {
	case 0:
		out = append(out, `""`...)
	case 1:
		out = append(out, parts[0]...)
	default:
		out = append(append(append(out, '['), bytes.Join(parts, []byte(","))...), ']')
	}
	out = appendString(appendKey(out, "@"), qualified(start.Name))
	for _, attribute := range start.Attr {
		out = append(appendKey(out, "@"+qualified(attribute.Name)), d.scalar([]byte(attribute.Value))...)
	}
	return append(out, '}'), nil
}

// content reads up to the element's end. Raw tokens keep the prefixes of names.
func (d *xmlDecoder) content(name xml.Name, depth int) (parts [][]byte, _ error) {
	var text []byte
	endText := func() {
		if trimmed := bytes.TrimSpace(text); len(trimmed) > 0 && d.format.PreserveSpace {
			parts = append(parts, d.scalar(text))
		} else if len(trimmed) > 0 {
			parts = append(parts, d.scalar(trimmed))
		}
		text = nil
	}
	for depth < deepest {
		token, err := d.tokens.RawToken()
		if isEOF(err) {
			return nil, errors.New("<" + qualified(name) + "> is never closed")
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			endText()
			child, err := d.element(token, depth+1)
			if err != nil {
				return nil, err
			}
			parts = append(parts, child)
		case xml.EndElement:
			if token.Name != name {
				return nil, errors.New("<" + qualified(name) + "> is closed by </" + qualified(token.Name) + ">")
			}
			endText()
			return parts, nil
		}
	}
	return nil, errDeepElement
}

var xmlConstant = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$`)

func (d *xmlDecoder) scalar(text []byte) []byte {
	if !d.format.KeepText && xmlConstant.Match(text) {
		return text
	}
	return appendString(nil, text)
}

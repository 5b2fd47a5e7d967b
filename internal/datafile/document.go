package datafile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
)

// Documents stay text, valid and compact, so that no number loses a digit.

// valueLength measures the value at the start of a document's rest.
func valueLength(rest []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']'):
			return i
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(rest)
}

// members yields an object's keys, in their quotes, and values. For an array
// the keys are nil.
func members(container []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := container[1:]; len(rest) > 1; {
			var key []byte
			if container[0] == '{' {
				key = rest[:valueLength(rest)]
				rest = rest[len(key)+1:]
			}
			value := rest[:valueLength(rest)]
			if rest = rest[len(value)+1:]; !yield(key, value) {
				return
			}
		}
	}
}

// unquote gives the text of a JSON string.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is valid
	return []byte(text)
}

func isNull(value []byte) bool { return value[0] == 'n' }

// tidy applies the format's rules for repeated keys and for nulls. It also
// refuses half a surrogate pair, which is no character.
func tidy(value []byte, f Format) ([]byte, error) {
	if value[0] == '"' && bytes.Contains(value, []byte(`\u`)) && bytes.Contains(unquote(value), []byte(replacement)) &&
		!bytes.Contains(value, []byte(replacement)) && !bytes.Contains(bytes.ToLower(value), []byte(`\ufffd`)) {
		return nil, fmt.Errorf("%s has half of a surrogate pair", excerpt(value))
	}
	if value[0] != '{' && value[0] != '[' {
		return value, nil
	}
	if !f.StripNulls && isPlain(value) {
		return value, nil
	}
	var keys, values [][]byte
	places, changed := map[string]int{}, false
	for key, member := range members(value) {
		tidied, err := tidy(member, f)
		if err != nil {
			return nil, err
		}
		changed = changed || len(tidied) != len(member) || f.StripNulls && isNull(member)
		if key != nil {
			name := string(unquote(key))
			if earlier, repeated := places[name]; repeated && !f.AllowDuplicates {
				return nil, fmt.Errorf("the key %s is there twice; set allowDuplicates to keep the last", key)
			} else if repeated {
				values[earlier], changed = tidied, true
				continue
			}
			places[name] = len(keys)
		}
		keys, values = append(keys, key), append(values, tidied)
	}
	if !changed {
		return value, nil
	}
	out := []byte{value[0]}
	for i, key := range keys {
		if f.StripNulls && isNull(values[i]) {
			continue
		}
		if out = separate(out); key != nil {
			out = append(append(out, key...), ':')
		}
		out = append(out, values[i]...)
	}
	return append(out, value[len(value)-1]), nil
}

// isPlain tells, without allocating, the usual object: one with a few distinct
// keys, and with nothing within it that tidy would have to look at.
func isPlain(container []byte) bool {
	if bytes.IndexByte(container, '\\') >= 0 {
		return false
	}
	var keys [64][]byte
	n := 0
	for key, member := range members(container) {
		if member[0] == '{' || member[0] == '[' || n == len(keys) || slices.ContainsFunc(keys[:n], func(other []byte) bool { return bytes.Equal(key, other) }) {
			return false
		}
		if key != nil {
			keys[n], n = key, n+1
		}
	}
	return true
}

// separate appends a comma, unless an object or an array has just been opened.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

func appendKey(out []byte, name string) []byte { return append(appendString(separate(out), name), ':') }

// appendString passes invalid UTF-8 on, for the Batch to refuse. encoding/json
// would replace it.
func appendString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// appendFloat writes what JSON has no number for as a string.
func appendFloat(out []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return appendString(out, strconv.FormatFloat(f, 'g', -1, bits))
	}
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(out, f, format, -1, bits)
}

func appendHex(out, data []byte) []byte { return fmt.Appendf(out, `"%X"`, data) }

func appendUUID(out, b []byte) []byte {
	return fmt.Appendf(out, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

package expr

import (
	"errors"
	"strings"
)

// Cut finds the first ${...} in text.
func Cut(text string) (before, source, after string, found bool, err error) {
	before, rest, found := strings.Cut(text, "${")
	if !found {
		return text, "", "", false, nil
	}
	end := closingBrace(rest)
	if end < 0 {
		return "", "", "", false, errors.New(`a "${" has no closing "}"; to mean those two characters, write ${"$"}{`)
	}
	return before, rest[:end], rest[end+1:], true, nil
}

// closingBrace returns the index of the brace that ends the JavaScript which
// source starts with, or -1.
func closingBrace(source string) int {
	depth := 0
	previous := byte('(')
	for i := 0; i < len(source); i++ {
		switch c := source[i]; c {
		case ' ', '\t', '\r', '\n':
			continue
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return i
			}
		case '"', '\'', '`':
			i = literalEnd(source, i)
		case '/':
			if comment, opens := strings.CutPrefix(source[i:], "/*"); opens && strings.Contains(comment, "*/") {
				i += strings.Index(comment, "*/") + len("/*/")
				continue
			}
			// After an operator a slash opens a regular expression; after a value it divides.
			if strings.IndexByte("(,=:[!&|?{;+-*%<>", previous) >= 0 {
				i = literalEnd(source, i)
			}
		}
		if i < len(source) {
			previous = source[i]
		}
	}
	return -1
}

// literalEnd returns the index of the character that closes the string or
// regular expression opened at start, or the length of source.
func literalEnd(source string, start int) int {
	quote, inClass := source[start], false
	for i := start + 1; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return i
		}
	}
	return len(source)
}

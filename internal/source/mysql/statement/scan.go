package statement

import (
	"strings"

	"github.com/millrace/millrace/internal/change"
)

// Session is what the meaning of a statement's text depends on.
type Session struct {
	// Schema is the default database.
	Schema                         string
	ANSIQuotes, NoBackslashEscapes bool
}

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quotedName
	literal
	symbol
)

type token struct {
	kind tokenKind
	// text is without quotes and escapes.
	text string
}

func (t token) is(keywords ...string) bool {
	for _, keyword := range keywords {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, keyword) {
			return true
		}
	}
	return false
}

// scanner reads a statement a token at a time, so that a long one costs
// nothing beyond the words that decide its meaning.
type scanner struct {
	Session
	rest string
	// next is the token that take will return.
	next token
	// inCode says that we are in a comment whose content the server runs.
	inCode bool
}

func newScanner(text string, session Session) *scanner {
	s := &scanner{Session: session, rest: text}
	s.take()
	return s
}

func (s *scanner) take() token {
	taken := s.next
	for s.skipBlank() {
	}
	s.next = s.read()
	return taken
}

func (s *scanner) done() bool { return s.next.kind == end }

// accept takes the keywords if they all come next.
func (s *scanner) accept(keywords ...string) bool {
	ahead := *s
	for _, keyword := range keywords {
		if !ahead.take().is(keyword) {
			return false
		}
	}
	*s = ahead
	return true
}

// skipAny takes any of the keywords, for as long as one comes next.
func (s *scanner) skipAny(keywords ...string) {
	for s.next.is(keywords...) {
		s.take()
	}
}

// skipTo takes everything up to and including a keyword, if it comes.
func (s *scanner) skipTo(keyword string) bool {
	for !s.done() {
		if s.take().is(keyword) {
			return true
		}
	}
	return false
}

// table takes a table's name, with or without its database.
func (s *scanner) table() change.Name {
	if s.accept(".") {
		return change.Name{Schema: s.Schema, Table: s.take().text}
	}
	first := s.take().text
	if s.accept(".") {
		return change.Name{Schema: first, Table: s.take().text}
	}
	return change.Name{Schema: s.Schema, Table: first}
}

// skipBlank passes one space or comment.
func (s *scanner) skipBlank() bool {
	switch text := s.rest; {
	case text == "":
		return false
	case text[0] <= ' ':
		s.rest = text[1:]
	case text[0] == '#', strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' '):
		_, s.rest, _ = strings.Cut(text, "\n")
	case strings.HasPrefix(text, "/*!"), strings.HasPrefix(text, "/*M!"):
		// One that the server did not run is logged as a plain comment.
		_, text, _ = strings.Cut(text, "!")
		s.rest, s.inCode = text, true
		const shortestVersion, longestVersion = 5, 6
		if digits := len(text) - len(strings.TrimLeft(text, "0123456789")); digits >= shortestVersion {
			s.rest = text[min(digits, longestVersion):]
		}
	case strings.HasPrefix(text, "/*"):
		_, s.rest, _ = strings.Cut(text[2:], "*/")
	case s.inCode && strings.HasPrefix(text, "*/"):
		s.rest, s.inCode = text[2:], false
	default:
		return false
	}
	return true
}

func (s *scanner) read() token {
	if s.rest == "" {
		return token{}
	}
	switch first := s.rest[0]; {
	case first == '`', first == '"' && s.ANSIQuotes:
		return token{quotedName, s.readQuoted(false)}
	case first == '\'', first == '"':
		return token{literal, s.readQuoted(!s.NoBackslashEscapes)}
	}
	kind, size := word, 0
	for size < len(s.rest) && isWordByte(s.rest[size]) {
		size++
	}
	if size == 0 {
		kind, size = symbol, 1
	}
	t := token{kind, s.rest[:size]}
	s.rest = s.rest[size:]
	return t
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c-'0' < 10 || c|0x20-'a' < 26
}

var escapes = map[byte]byte{'0': 0, 'b': '\b', 'n': '\n', 'r': '\r', 't': '\t', 'Z': 0x1a}

func (s *scanner) readQuoted(backslashes bool) string {
	var text strings.Builder
	quote, i := s.rest[0], 1
	for ; i < len(s.rest); i++ {
		c, last := s.rest[i], i == len(s.rest)-1
		if c == quote {
			if i++; last || s.rest[i] != quote {
				break
			}
		} else if c == '\\' && backslashes && !last {
			i++
			c = s.rest[i]
			if escaped, ok := escapes[c]; ok {
				c = escaped
			}
		}
		text.WriteByte(c)
	}
	s.rest = s.rest[i:]
	return text.String()
}

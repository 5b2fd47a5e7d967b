package translate

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/sqltext"
)

type class uint8

const (
	endToken class = iota
	wordToken
	nameToken
	stringToken
	numberToken
	symbolToken
)

// token is a piece of code with the space and comments before it.
type token struct {
	class class
	lead  string
	// apart is set if there was a lead, which the parser may move elsewhere.
	apart bool
	// sql is the token as DuckDB must have it. A word keeps its case.
	sql string
	// value is a word in upper case, or what stands between the quotes.
	value string
}

func (t token) String() string { return t.lead + t.sql }

// is reports whether the token is one of the keywords or symbols.
func (t token) is(texts ...string) bool {
	return (t.class == wordToken || t.class == symbolToken) && slices.Contains(texts, t.value)
}

func (t token) isName() bool { return t.class == wordToken || t.class == nameToken }

var longSymbols = []string{"->>", "::", "||", "<=", ">=", "<>", "!=", "=>", "->", ":=", "=="}

// lex ends the tokens with an endToken, whose lead is the text's last comments.
func lex(text string) []token {
	var tokens []token
	var lead strings.Builder
	for text != "" {
		var raw sqltext.Token
		for raw = range sqltext.Snowflake.Tokens(text) {
			break
		}
		if raw.Open && raw.Kind != sqltext.LineComment {
			panic(refusal("a quote or comment is not closed"))
		}
		length := len(raw.Text)
		if raw.Kind < sqltext.Word {
			lead.WriteString(trivia(raw))
		} else {
			var t token
			t, length = codeToken(raw, text)
			t.lead, t.apart = lead.String(), lead.Len() > 0
			tokens = append(tokens, t)
			lead.Reset()
		}
		text = text[length:]
	}
	return append(tokens, token{lead: lead.String()})
}

// trivia respells a comment: DuckDB has no // and nests the other kind.
func trivia(raw sqltext.Token) string {
	switch {
	case raw.Kind == sqltext.BlockComment:
		inner := strings.ReplaceAll(raw.Text[2:len(raw.Text)-2], "/*", "/ *")
		if strings.HasSuffix(inner, "/") {
			inner += " "
		}
		return "/*" + inner + "*/"
	case raw.Kind == sqltext.LineComment && raw.Open:
		return "--" + raw.Text[2:] + "\n"
	case raw.Kind == sqltext.LineComment:
		return "--" + raw.Text[2:]
	}
	return raw.Text
}

// codeToken reads the token that text begins with. It may be longer or shorter than raw.
func codeToken(raw sqltext.Token, text string) (token, int) {
	length := len(raw.Text)
	switch raw.Kind {
	case sqltext.Name:
		return token{class: nameToken, sql: raw.Text, value: strings.ReplaceAll(raw.Text[1:length-1], `""`, `"`)}, length
	case sqltext.EscapeString:
		value := unescape(raw.Text[1 : length-1])
		return token{class: stringToken, sql: literal(value), value: value}, length
	case sqltext.Body:
		value := raw.Text[2 : length-2]
		return token{class: stringToken, sql: literal(value), value: value}, length
	default:
	}
	if n := numberLength(text); n > 0 {
		return token{class: numberToken, sql: text[:n], value: text[:n]}, n
	}
	if raw.Kind == sqltext.Word {
		return token{class: wordToken, sql: raw.Text, value: strings.ToUpper(raw.Text)}, length
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(text, symbol) {
			return token{class: symbolToken, sql: symbol, value: symbol}, len(symbol)
		}
	}
	return token{class: symbolToken, sql: raw.Text, value: raw.Text}, length
}

const digits = "0123456789"

func numberLength(text string) int {
	rest := strings.TrimLeft(text, digits)
	if fraction, found := strings.CutPrefix(rest, "."); found {
		rest = strings.TrimLeft(fraction, digits)
	}
	if mantissa := text[:len(text)-len(rest)]; mantissa == "" || mantissa == "." {
		return 0
	}
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		exponent := rest[1:]
		if exponent[0] == '+' || exponent[0] == '-' {
			exponent = exponent[1:]
		}
		if after := strings.TrimLeft(exponent, digits); after != exponent {
			rest = after
		}
	}
	return len(text) - len(rest)
}

var simpleEscapes = map[byte]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', '0': 0}

// unescape reads the inside of a string. A backslash before any other character is dropped.
func unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\'' {
			i++
		} else if c == '\\' {
			i++
			if r, length := codePoint(text[i:]); length > 0 {
				out, i = utf8.AppendRune(out, r), i+length-1
				continue
			}
			var known bool
			if c, known = simpleEscapes[text[i]]; !known {
				c = text[i]
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// codePoint reads ooo, xhh or uhhhh.
func codePoint(text string) (rune, int) {
	from, to, base := 0, 3, 8
	switch text[0] {
	case 'x':
		from, base = 1, 16
	case 'u':
		from, to, base = 1, 5, 16
	}
	if len(text) >= to {
		if code, err := strconv.ParseUint(text[from:to], base, 16); err == nil {
			return rune(code), to
		}
	}
	return 0, 0
}

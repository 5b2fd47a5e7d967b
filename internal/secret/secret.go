// Package secret resolves ${secret.NAME} and keeps secrets out of what
// Millrace prints.
//
// There are two defences. A Value prints as a mask however it is formatted,
// and a Redactor removes known secrets and URL passwords from finished text,
// such as a driver's error.
package secret

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/fault"
)

// Mask stands in for a secret.
const Mask = "***"

// Value is a secret. Only Reveal gives its text.
type Value struct {
	// A pointer, as fmt prints unexported fields without asking their methods.
	text *string
}

// NewValue makes a secret of a text.
func NewValue(text string) Value { return Value{text: &text} }

// Reveal returns the secret's text.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return *v.text
}

func (Value) String() string { return Mask }

// Format prints the mask for every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Mask) }

// MarshalText gives the mask to JSON, YAML and logs.
func (Value) MarshalText() ([]byte, error) { return []byte(Mask), nil }

var reference = regexp.MustCompile(`\$\{\s*secret\.([\w.-]+)\s*\}`)

// NameIn gives the name in a text that is one ${secret.NAME} and no more, or else "".
func NameIn(text string) string {
	if match := reference.FindStringSubmatch(text); match != nil && match[0] == text {
		return match[1]
	}
	return ""
}

// EscapeURL percent-encodes a part of a URL, but for each ${secret.NAME} in it.
func EscapeURL(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range reference.FindAllStringIndex(text, -1) {
		out.WriteString(PercentEncode(text[done:at[0]]) + text[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + PercentEncode(text[done:])
}

// Expand replaces each ${secret.NAME} in a text.
func (s *Store) Expand(text string) (string, error) { return s.expand(text, len(text)) }

// ExpandListing is Expand, and also returns the secrets that it has put in.
func (s *Store) ExpandListing(text string) (string, []Value, error) {
	var used []Value
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if value, err := s.Get(match[1]); err == nil { // or else Expand reports it
			used = append(used, value)
		}
	}
	expanded, err := s.Expand(text)
	return expanded, used, err
}

// ExpandURL is Expand for a URL. Secrets after its :// are percent-encoded;
// one that is the whole URL, or part of a file's path, stays as it is.
func (s *Store) ExpandURL(text string) (string, error) {
	if strings.Contains(reference.ReplaceAllString(text, ""), "${") {
		return "", fault.Usagef("the only placeholder in a URL is ${secret.NAME}")
	}
	beforeAuthority, _, _ := strings.Cut(text, "://")
	expanded, err := s.expand(text, len(beforeAuthority))
	s.AddURL(expanded)
	return expanded, err
}

func (s *Store) expand(text string, encodeFrom int) (string, error) {
	var out strings.Builder
	done := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		value, err := s.Get(text[at[2]:at[3]])
		if err != nil {
			return "", err
		}
		replacement := value.Reveal()
		if at[0] > encodeFrom {
			replacement = PercentEncode(replacement)
		}
		out.WriteString(text[done:at[0]] + replacement)
		done = at[1]
	}
	return out.String() + text[done:], nil
}

// PercentEncode makes text safe in any part of a URL.
func PercentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Taint says that a value is, or may be made from, one that a launch gave: its
// sender may run jobs, and must not get to write their SQL or their scripts.
// It goes wherever the value goes, and is judged where text turns into code.
type Taint struct {
	// Variable is the one that the launch set.
	Variable string `json:"variable"`
	Level    Level  `json:"level"`
}

// Level is how much of a value its sender has chosen. The history stores these
// numbers, so they never change.
type Level uint8

// The levels.
const (
	// Clean is the author's text, an unsigned number or a plain name, which do no harm anywhere.
	Clean Level = iota
	// Tame is a blank, a negative number or a date. Text that the job builds around one is still the author's.
	Tame
	// Words is a grid of the above, whose cells could be joined into a statement.
	Words
	// Phrase is any other text that stays within its folder as a part of a path.
	Phrase
	// Wild is all else.
	Wild
)

var (
	plainName = regexp.MustCompile(`^[\pL\d_]+$`)
	pathPart  = regexp.MustCompile(`^[\pL\d_][\pL\d_ .,=+/-]*$`)
)

func isPlain(text string) bool { return plainName.MatchString(text) || IsNumber(text) }

func isPathPart(text string) bool { return pathPart.MatchString(text) && !strings.Contains(text, "/.") }

func levelOf(text string) Level {
	switch _, isDate := ParseTime(text); {
	case isPlain(text) && text[0] != '-' && text[0] != '.':
		return Clean
	case text == "" || isDate || IsNumber(text):
		return Tame
	case isPathPart(text):
		return Phrase
	}
	return Wild
}

// Launched marks a value that a launch gave for a variable.
func (v Value) Launched(variable string) Value {
	level := levelOf(v.Text)
	for _, row := range v.Rows {
		for _, cell := range row {
			level = max(level, Words, levelOf(cell))
		}
	}
	return v.Tainted(Taint{variable, level})
}

// Tainted gives the value the taint of what it was made from.
func (v Value) Tainted(t Taint) Value {
	if v.Type == Number || v.Type == DateTime { // which can hold nothing worse
		t.Level = min(t.Level, Tame)
	}
	v.Taint = Taint{}.With(t)
	return v
}

// With gives the worse of two.
func (t Taint) With(other Taint) Taint {
	if other.Level > t.Level {
		return other
	}
	return t
}

// ErrTainted is in the error for a launch's value that may not go where a job puts it.
var ErrTainted = errors.New("the launch's value")

func (t Taint) refuse(why string) error {
	return fmt.Errorf("%w for %q, or what the job made of it, %s", ErrTainted, t.Variable, why)
}

// FitsCode reports whether text with this taint may be pasted into a program.
func (t Taint) FitsCode(text string) bool {
	if t.Level == Words { // the commas are the author's
		return text == "" || !slices.ContainsFunc(strings.Split(text, ","), func(item string) bool { return !isPlain(strings.TrimSpace(item)) })
	}
	return t.Level <= Tame || text == "" || isPlain(text)
}

// CheckCode is FitsCode with an error, which ends in what else the job could do.
func (t Taint) CheckCode(text, where, otherwise string) error {
	if t.FitsCode(text) {
		return nil
	}
	return t.refuse(fmt.Sprintf("would land %s, where it must be a number or a plain name: give one, or %s", where, otherwise))
}

// CheckSQL refuses text that may not stand outside quotes.
func (t Taint) CheckSQL(text string) error {
	// By itself a date would be a subtraction, and after a minus a negative number starts a comment.
	if _, isDate := ParseTime(text); t.Level == Tame && (isDate || strings.Contains(text, "--")) {
		t.Level = Phrase
	}
	return t.CheckCode(text, "outside quotes in SQL", "have the job put it in '...'")
}

// CheckPlace refuses text that could lead a path or a URL elsewhere than its author meant.
func (t Taint) CheckPlace(text string) error {
	if t.Level < Wild || text == "" || isPathPart(text) {
		return nil
	}
	return t.refuse("would be part of a path or an address, where it may have letters, digits, spaces and _ . , = + - /, " +
		"and must not start with a sign or have a dot after a slash: give only the part that varies")
}

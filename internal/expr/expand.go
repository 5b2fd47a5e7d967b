package expr

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/sqltext"
)

// Expansion expands the texts of one step, and remembers what it met.
type Expansion struct {
	Scope Scope
	// Checking is set before the run, when nothing is done with the results.
	Checking bool
	escaped  []string
	met      Taint
}

// Text replaces each ${...} with its value. Values are not expanded again.
func (x *Expansion) Text(text string) (string, error) { return x.expand(text, writeText) }

// SQL is like Text, but a value inside a string, a quoted name or a comment
// stays inside it, unless the scope is raw.
func (x *Expansion) SQL(text string) (string, error) { return x.expand(text, x.writeSQL) }

// Place is like Text, for a path or an address that no launch may lead elsewhere.
func (x *Expansion) Place(text string) (string, error) {
	var blank Taint
	place, err := x.expand(text, func(out *sqltext.Builder, source, value string, taint Taint) error {
		if out.String() == "" && value == "" {
			blank = blank.With(taint)
		}
		return cmp.Or(taint.CheckPlace(value), writeText(out, source, value, taint))
	})
	if blank.Level > Clean && strings.HasPrefix(place, "/") {
		return "", blank.refuse("is blank, so that the path would start at the machine's root: give a folder")
	}
	return place, err
}

// Follow gives the worst taint of the values that are expanded during work.
func (x *Expansion) Follow(work func()) (met Taint) {
	before := x.met
	x.met = Taint{}
	work()
	met, x.met = x.met, x.met.With(before)
	return met
}

// Meet tells Follow of a value that is used without ${...}.
func (x *Expansion) Meet(t Taint) { x.met = x.met.With(t) }

// Raw reports whether values are pasted into SQL as they are.
func (x *Expansion) Raw() bool { return x.Scope.Raw }

// Lexicon is that of the SQL which values are escaped for.
func (x *Expansion) Lexicon() sqltext.Lexicon { return x.Scope.Lexicon }

// Notes says which values were changed by escaping, without showing them.
func (x *Expansion) Notes() []string {
	notes := make([]string, len(x.escaped))
	for i, source := range x.escaped {
		notes[i] = fmt.Sprintf("the value of ${%s} was escaped to stay text in SQL (substitution: raw pastes it as it is)", source)
	}
	return notes
}

var endsInURL = regexp.MustCompile(`[a-zA-Z]://[^\s'"]*$`)

// writer adds the value of one ${...} to a text.
type writer func(out *sqltext.Builder, source, value string, taint Taint) error

func (x *Expansion) expand(text string, write writer) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	out := sqltext.Builder{Lexicon: x.Scope.Lexicon}
	var pending error
	for {
		before, source, after, found, err := Cut(text)
		if err != nil {
			return "", err
		}
		out.WriteSQL(before)
		if !found {
			return out.String(), pending
		}
		text, source = after, strings.TrimSpace(source)
		value, taint, err := x.Scope.Trace(source)
		if errors.Is(err, ErrPending) {
			pending = err // the rest may still hold a mistake
			continue
		} else if err != nil {
			return "", err
		}
		if bareSecret.MatchString(source) && endsInURL.MatchString(out.String()) {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		x.Meet(taint)
		// After a pending value there is no telling where this one stands.
		if err := write(&out, source, value, taint); err != nil && (pending == nil || !errors.Is(err, ErrTainted)) {
			return "", fmt.Errorf("${%s}: %w", source, err)
		}
	}
}

func writeText(out *sqltext.Builder, _, value string, _ Taint) error {
	out.WriteSQL(value)
	return nil
}

func (x *Expansion) writeSQL(out *sqltext.Builder, source, value string, taint Taint) error {
	if taint.Level > Clean && out.InCode() {
		if err := taint.CheckSQL(value); err != nil {
			return err
		}
		if before := out.String(); value == "" && (strings.HasSuffix(before, "-") || strings.HasSuffix(before, "/")) {
			out.WriteSQL(" ") // or the signs on its two sides could start a comment
		}
	}
	if x.Scope.Raw && (taint.Level == Clean || taint.Level == Tame && !IsNumber(value)) {
		return writeText(out, source, value, taint)
	}
	if v, found := x.Scope.lookup(source); found && v.Type == Number && value == "" && out.AtOperand() {
		value = "NULL"
	}
	written, err := out.WriteValue(value)
	switch {
	case err != nil || written == value:
	case x.Scope.Raw: // whose author may count on the quotes, so that escaping would be silently wrong
		err = taint.refuse("would end the quotes or the comment around it: give one without such signs, or take substitution: raw off the job")
	case !slices.Contains(x.escaped, source):
		x.escaped = append(x.escaped, source)
	}
	return err
}

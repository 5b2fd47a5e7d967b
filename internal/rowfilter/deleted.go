package rowfilter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/change"
)

// undeleted is the node that keeps the rows which a flag does not mark.
type undeleted struct{ flag string }

// WithoutDeleted returns a filter that also leaves out the rows that a column
// marks as deleted. The filter may be nil.
func (f *Filter) WithoutDeleted(flag string) *Filter {
	both := &Filter{text: fmt.Sprintf("%s, not deleted by %q", f, flag), root: undeleted{flag}, columns: append(slices.Clone(f.Columns()), flag)}
	if f != nil {
		both.root = junction{all: true, terms: []node{f.root, both.root}}
	}
	return both
}

func bindUndeleted(column int) Test {
	return func(r Row) Verdict {
		v, i := r(column)
		if v.States[i] == change.Unchanged {
			return Unknown
		}
		return verdict(!MarksDeleted(v.Text(i)))
	}
}

// Applications that allow no NULL write a day at either end of time for "never".
const notBefore, notFrom = "1970-01-02", "9999"

// MarksDeleted reads the text of a boolean, a number or a time of deletion. That of NULL is empty.
func MarksDeleted(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	if len(text) >= len(time.DateOnly) && text[4] == '-' && text[7] == '-' {
		return text >= notBefore && text < notFrom
	}
	return strings.Trim(strings.TrimPrefix(text, `\x`), "0.") != "" && !slices.Contains([]string{"f", "false", "n", "no", "infinity", "-infinity"}, text)
}

package orchestrate

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/expr"
)

// vault keeps secrets out of the variables that the history stores. A secret's
// value is stored as its name between two marks, and read afresh on resuming.
type vault struct {
	runner *Runner
	mu     sync.Mutex
	values map[string]string
}

const mark = "\x00"

func (v *vault) secret(name string) (string, error) {
	if v.runner.Services.Secret == nil {
		return "", errors.New("no secrets are available here")
	}
	value, err := v.runner.Services.Secret(name)
	if value != "" {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.values[name] = value
	}
	return value, err
}

// conceal gives a Lost value if a password is left that is no named secret.
func (v *vault) conceal(value expr.Value) expr.Value {
	return mapTexts(value, func(text string) (string, bool) {
		if text == "" || v.runner.Redact(text) == text {
			return strings.ReplaceAll(text, mark, mark+mark), true
		}
		named, bare := []string{mark, mark + mark}, []string{}
		v.mu.Lock()
		// The longest come first, or a secret that begins with another would leave its end behind.
		for _, name := range slices.SortedFunc(maps.Keys(v.values), func(a, b string) int { return len(v.values[b]) - len(v.values[a]) }) {
			named, bare = append(named, v.values[name], mark+name+mark), append(bare, v.values[name], " ")
		}
		v.mu.Unlock()
		rest := strings.NewReplacer(bare...).Replace(text)
		return strings.NewReplacer(named...).Replace(text), v.runner.Redact(rest) == rest
	})
}

func (v *vault) reveal(value expr.Value) expr.Value {
	return mapTexts(value, func(text string) (string, bool) {
		parts := strings.Split(text, mark)
		for i := 1; i < len(parts); i += 2 {
			var err error
			if parts[i] == "" {
				parts[i] = mark
			} else if parts[i], err = v.secret(parts[i]); err != nil {
				return "", false
			}
		}
		return strings.Join(parts, ""), true
	})
}

func mapTexts(value expr.Value, convert func(string) (text string, kept bool)) expr.Value {
	lost := expr.Value{Type: value.Type, Columns: value.Columns, Lost: true}
	var kept bool
	if value.Text, kept = convert(value.Text); !kept {
		return lost
	}
	if value.Rows == nil {
		return value
	}
	rows := make([][]string, len(value.Rows))
	for r, row := range value.Rows {
		rows[r] = make([]string, len(row))
		for c, text := range row {
			if rows[r][c], kept = convert(text); !kept {
				return lost
			}
		}
	}
	value.Rows = rows
	return value
}

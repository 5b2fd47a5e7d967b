package messages

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/millrace/millrace/internal/expr"
)

// ExpandPayload fills in a template so that no value can change its structure.
func ExpandPayload(x *expr.Expansion, template, contentType string) (string, error) {
	contentType = strings.ToLower(contentType)
	switch {
	case x.Raw():
		return x.Text(template)
	case contentType == "" || strings.Contains(contentType, "json"):
		var out jsonWriter
		if err := fill(x, template, out.writeTemplate, out.writeValue); err != nil {
			return "", err
		}
		if err := json.Unmarshal([]byte(out.String()), new(json.RawMessage)); err != nil {
			return "", fmt.Errorf("is not JSON (%w): correct it, or name its type in a Content-Type header", err)
		}
		return out.String(), nil
	case strings.HasPrefix(contentType, "application/x-www-form-urlencoded"):
		var out strings.Builder
		err := fill(x, template, func(text string) { out.WriteString(text) }, func(value string) error {
			_, err := out.WriteString(url.QueryEscape(value))
			return err
		})
		return out.String(), err
	}
	return x.Text(template)
}

// expandIfJSON is for a message that may be JSON or prose. A template that
// starts like a JSON object is taken for one.
func expandIfJSON(x *expr.Expansion, template string) (string, error) {
	rest, braced := strings.CutPrefix(strings.TrimSpace(template), "{")
	if !braced || !strings.HasPrefix(strings.TrimSpace(rest), `"`) || x.Raw() {
		return x.Text(template)
	}
	var out jsonWriter
	err := fill(x, template, out.writeTemplate, out.writeValue)
	return out.String(), err
}

func fill(x *expr.Expansion, template string, text func(string), value func(string) error) error {
	for {
		before, source, after, found, err := expr.Cut(template)
		if err != nil {
			return err
		}
		if text(before); !found {
			return nil
		}
		template, source = after, strings.TrimSpace(source)
		result, err := x.Scope.Eval(source)
		if err != nil {
			return err
		}
		if err := value(result); err != nil {
			return fmt.Errorf("${%s} %w", source, err)
		}
	}
}

// jsonWriter knows whether what it has written ends inside a string.
type jsonWriter struct {
	strings.Builder
	inString, escaped bool
}

func (w *jsonWriter) writeTemplate(text string) {
	for _, r := range text {
		if w.inString && !w.escaped && r < ' ' { // people break lines inside strings
			w.writeEscaped(string(r))
			continue
		}
		w.WriteRune(r)
		if r == '"' && !w.escaped {
			w.inString = !w.inString
		}
		w.escaped = w.inString && r == '\\' && !w.escaped
	}
}

func (w *jsonWriter) writeValue(value string) error {
	switch {
	case w.escaped:
		return errors.New(`follows a backslash: write \\ for one`)
	case w.inString:
		w.writeEscaped(value)
	case strings.TrimSpace(value) == "":
		w.WriteString("null")
	case json.Valid([]byte(value)):
		w.WriteString(value)
	default:
		return errors.New("stands outside quotes, and its value is not JSON: put quotes around it")
	}
	return nil
}

func (w *jsonWriter) writeEscaped(text string) {
	quoted, _ := json.Marshal(text) // any string can be marshalled
	w.Write(quoted[1 : len(quoted)-1])
}

package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"unicode/utf16"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

const blank = "Blank"

// comparators say which orders of two values, -1, 0 and 1, satisfy each.
var comparators = map[string][3]bool{
	"Equal to":                 {false, true, false},
	"Less than":                {true, false, false},
	"Less than or equal to":    {true, true, false},
	"Greater than":             {false, false, true},
	"Greater than or equal to": {false, true, true},
}

func conditionFields(modeKey string, modeAliases ...string) []job.Field {
	return []job.Field{
		{Key: modeKey, Aliases: modeAliases, Choices: []job.Choice{{"Simple", "Basic"}, {"Advanced"}}, Help: "Left out, whichever condition is set."},
		{Key: "condition", Type: job.Rows, Unless: job.Condition{Key: modeKey, Is: "Advanced"}, Help: "The Simple condition.", Cells: []job.Field{
			{Key: "variable", Type: job.ScalarName, Required: true, Help: "Its name, without `${}`."},
			{Key: "qualifier", Default: "Is", Choices: []job.Choice{{"Is"}, {"Not", "Is not"}}, Help: "`Not` reverses the result."},
			{Key: "comparator", Default: "Equal to", Help: "A blank value equals only another, and is neither less nor greater.", Choices: []job.Choice{
				{"Equal to", "="}, {"Less than", "<"}, {"Less than or equal to", "<="}, {"Greater than", ">"}, {"Greater than or equal to", ">="},
				{blank, "Null", "Null or blank"},
			}},
			{Key: "value", Type: job.Template, Unless: job.Condition{Key: "comparator", Is: blank}, Help: "Read as the variable's type."},
		}},
		{Key: "combineConditions", Aliases: []string{"combineCondition"}, Default: "And", Choices: []job.Choice{{"And"}, {"Or"}}, Help: "Joins the rows."},
		{Key: "condition1", Type: job.Script, Unless: job.Condition{Key: modeKey, Is: "Simple"}, Help: "The Advanced condition: JavaScript over the variables' names."},
	}
}

func checkCondition(s *orchestrate.Step) error {
	switch simple, advanced := s.Has("condition"), s.Has("condition1"); {
	case !simple && !advanced:
		return s.Errorf("condition", "there is no condition: set condition, or condition1 for the mode Advanced")
	case simple && advanced:
		return s.Errorf("condition1", "both conditions are set: choose the mode Simple or Advanced")
	case advanced:
		source, err := pasteIntoScript(s.Expansion, s.Text("condition1"))
		if err == nil {
			err = s.Expansion.Scope.Check(source)
		}
		if err != nil {
			return s.Errorf("condition1", "%v", err)
		}
	}
	return nil
}

func condition(s *orchestrate.Step) (bool, error) {
	if s.Has("condition") == s.Has("condition1") {
		return false, checkCondition(s)
	}
	if s.Has("condition1") {
		source, err := pasteIntoScript(s.Expansion, s.Text("condition1"))
		if err != nil {
			return false, err
		}
		return s.Expansion.Scope.Test(source)
	}
	decisive := s.Text("combineConditions") == "Or"
	for _, row := range s.Rows("condition") {
		holds, err := compare(s, row)
		if err != nil {
			return false, err
		}
		if holds != (row.Text("qualifier") == "Not") == decisive {
			return decisive, nil
		}
	}
	return !decisive, nil
}

func compare(s *orchestrate.Step, row job.Params) (bool, error) {
	left, err := s.Variable(row.Text("variable"))
	if err != nil || row.Text("comparator") == blank {
		return strings.TrimSpace(left.Text) == "", err
	}
	text, err := s.Expansion.Text(row.Text("value"))
	if err != nil {
		return false, err
	}
	right, err := left.Type.Parse(text)
	if err != nil {
		return false, fmt.Errorf("variable %q %w", row.Text("variable"), err)
	}
	if (left.Text == "") != (right.Text == "") {
		return false, nil
	}
	return comparators[row.Text("comparator")][order(left, right)+1], nil
}

// order compares two values of one type. Numbers are compared exactly.
func order(a, b expr.Value) int {
	switch {
	case a.Text == "" || a.Type == expr.Text:
		return cmp.Compare(a.Text, b.Text)
	case a.Type == expr.Number:
		x, _ := new(big.Rat).SetString(a.Text)
		y, _ := new(big.Rat).SetString(b.Text)
		return x.Cmp(y)
	}
	x, _ := expr.ParseTime(a.Text)
	y, _ := expr.ParseTime(b.Text)
	return x.Compare(y)
}

// pasteIntoScript expands ${...} in JavaScript. A value stays text: inside a
// string it is escaped, and outside one it becomes a string unless it is a
// number or a truth value. With raw substitution that holds only for a launch's values.
func pasteIntoScript(x *expr.Expansion, script string) (string, error) {
	var out strings.Builder
	var quote byte
	for {
		before, source, after, found, err := expr.Cut(script)
		out.WriteString(before)
		if !found {
			return out.String(), err
		}
		for i := 0; i < len(before); i++ {
			switch c := before[i]; {
			case c == '\\':
				i++
			case c == quote:
				quote = 0
			case quote == 0 && strings.IndexByte("'\"`", c) >= 0:
				quote = c
			}
		}
		value, taint, err := x.Scope.Trace(source)
		if err != nil {
			return "", err
		}
		literal, _ := json.Marshal(value) // a string always encodes
		switch {
		case !taint.FitsCode(value):
			out.WriteString(spelledOut(value, quote == 0))
		case x.Raw():
			out.WriteString(value)
		case quote != 0:
			out.WriteString(stringEscaper.Replace(string(literal[1 : len(literal)-1])))
		case expr.IsNumber(value) || value == "true" || value == "false":
			out.WriteString("(" + value + ")")
		default:
			out.Write(literal)
		}
		script = after
	}
}

// spelledOut writes each character as an escape, so that it is no code even where
// a comment or a regular expression has misled the count of quotes.
func spelledOut(text string, quoted bool) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	if quoted {
		return `"` + out.String() + `"`
	}
	return out.String()
}

var stringEscaper = strings.NewReplacer(`'`, `\'`, "`", "\\`", `$`, `\$`)

package job

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Bind checks a component's parameters against its spec and expands them.
// The Params are sound only if no finding is an error.
func (j *Job) Bind(c *Component, spec Spec, x *expr.Expansion) (Params, Findings) {
	b := binder{expansion: x}
	if j.Kind == Transformation {
		b.inputs = []string{}
		for _, source := range c.Sources {
			b.inputs = append(b.inputs, source.To)
		}
	}
	at := j.placeOf(c)
	b.checkKeys(at, c.parameters, append(keysOf(spec.Fields), "componentName", timeoutKey)...)
	params := b.bind(at, spec.Fields, c.parameters)
	if j.Kind == Orchestration {
		params.Timeout = b.timeout(at, c, spec)
	}
	return params, b.findings
}

type binder struct {
	reader
	expansion *expr.Expansion
	// inputs name the sources of a transformation's component.
	inputs []string
	// literal is set for cells that come from a grid: values are not expanded again.
	literal bool
	// gridTaint is that grid's.
	gridTaint expr.Taint
	// expansions counts the texts with an expression, and pendings those that
	// used a value which only the run will know.
	expansions, pendings int
}

// bind serves a component and a row alike; at has a field only for a row.
func (b *binder) bind(at place, fields []Field, given yamlfile.Map[yaml.Node]) Params {
	params := Params{at: at, values: make(map[string]value, len(fields))}
	for _, f := range fields {
		if mode := params.values[f.Unless.Key]; f.Type == Ignored || (f.Unless.Key != "" && (mode.pending || mode.text == f.Unless.Is)) {
			continue
		}
		if f.Requires != "" && !params.Flag(f.Requires) {
			continue
		}
		fieldAt, node := field(at, given, f.Key)
		for _, alias := range f.Aliases {
			if aliasAt, other := field(at, given, alias); !isSet(node) && isSet(other) {
				fieldAt, node = aliasAt, other
			}
		}
		if at.field != "" {
			fieldAt.field = at.field + "." + f.Key
		}
		findings, pendings, expansions := len(b.findings), b.pendings, b.expansions
		if f.Type == Children {
			f.Type, f.Cells, fieldAt.field = Rows, fields, at.field
		}
		var v value
		taint := b.expansion.Follow(func() { v = b.value(fieldAt, f, node) })
		v.taint = taint.With(b.gridTaint)
		v.pending, v.varies = b.pendings > pendings, b.expansions > expansions || v.fromGrid
		v.assigns = f.Assigns || v.fromGrid && slices.ContainsFunc(f.Cells, func(cell Field) bool { return cell.Assigns })
		if f.Required && v.isEmpty() && len(b.findings) == findings {
			b.errorf(fieldAt, MissingValue, "needs a value. %s", f.Help)
		}
		params.values[f.Key] = v
	}
	return params
}

func (b *binder) value(at place, f Field, node yaml.Node) value {
	v := value{at: at}
	switch f.Type {
	case Unsupported:
		if isSet(node) && (node.Kind != yaml.ScalarNode || !b.isDefault(at, f, node)) {
			b.errorf(at, UnsupportedFeature, "not supported by this version. %s", f.Help)
		}
	case List, Rows, Matrix:
		b.collection(&v, f, node)
	case Block:
		v.rows = []Params{b.block(at, f.Cells, node)}
	case Text, Flag:
		v.text = b.scalar(at, f, node)
	case Integer:
		v.text = b.integer(at, b.scalar(at, f, node))
	case Script:
		v.text = b.text(at, node)
	case Template:
		v.text = b.template(at, node)
	case Secret:
		v.text = b.secret(at, node)
	case ScalarName, GridName, VariableName:
		v.text = b.variableName(at, f.Type, strings.TrimSpace(b.plain(at, node)))
	default:
		written := b.text(at, node)
		if f.Default != "" && strings.EqualFold(strings.TrimSpace(written), f.Default) { // the vendor's word for none
			written = ""
		}
		v.text, v.isSQL = b.sql(at, f.Type, b.markInputs(at, written))
		v.isFragment = f.Type != SQL
	}
	return v
}

func (b *binder) isDefault(at place, f Field, node yaml.Node) bool {
	text := b.plain(at, node)
	return text == "" || strings.EqualFold(text, f.Default)
}

func (b *binder) scalar(at place, f Field, node yaml.Node) string {
	with := b.expansion.Text
	if f.Locates {
		with = b.expansion.Place
	}
	text := cmp.Or(b.plainWith(at, node, with), f.Default)
	// Typed without quotes, the choice Null is no value to YAML.
	if isNull(node) && node.Value != "" && slices.ContainsFunc(f.Choices, func(c Choice) bool { return strings.EqualFold(c[0], node.Value) }) {
		text = node.Value
	}
	switch {
	case text == "":
		return ""
	case f.Type == Flag:
		return b.choose(at, text, flagChoices)
	case f.Choices != nil:
		return b.choose(at, text, f.Choices)
	default:
		return text
	}
}

// zeroFraction is how a warehouse or a spreadsheet may end a whole number.
var zeroFraction = regexp.MustCompile(`\.0*$`)

func (b *binder) integer(at place, text string) string {
	if text == "" {
		return ""
	}
	n, err := strconv.ParseInt(zeroFraction.ReplaceAllString(strings.TrimSpace(text), ""), 10, 64)
	if err != nil {
		b.errorf(at, InvalidValue, "%q is not a whole number", text)
	}
	return strconv.FormatInt(n, 10)
}

// template checks the expressions only before the run. During it they may
// depend on what the component has yet to do.
func (b *binder) template(at place, node yaml.Node) string {
	text := b.text(at, node)
	if b.literal {
		return strings.ReplaceAll(text, "${", `${"$"}{`)
	}
	if b.expansion.Checking {
		b.expand(at, text, b.expansion.Text)
	}
	return text
}

var secretReference = regexp.MustCompile(`\$\{\s*secret\b`)

func (b *binder) secret(at place, node yaml.Node) string {
	text := b.plain(at, node)
	if text == "" || secretReference.MatchString(node.Value) {
		return text
	}
	value, err := b.expansion.Scope.GetSecret(text)
	// The name is left out, since people do put the password itself here.
	if unread, ok := errors.AsType[*secret.Error](err); ok {
		b.errorf(at, InvalidExpression, "holds the name of a secret that %s", unread.Nameless())
	} else if err != nil {
		b.errorf(at, InvalidExpression, "holds the name of a secret, and none of that name is set: for the name NAME, set MILLRACE_SECRET_NAME")
	}
	return value
}

func (b *binder) variableName(at place, kind FieldType, name string) string {
	if name == "" {
		return ""
	}
	switch value, err := b.expansion.Scope.Declared(name); {
	case err != nil:
		b.errorf(at, InvalidExpression, "%v", err)
	case kind == ScalarName && value.Type == expr.Grid:
		b.errorf(at, InvalidValue, "%q is a GRID: name a variable that holds one value", name)
	case kind == GridName && value.Type != expr.Grid:
		b.errorf(at, InvalidValue, "%q is a %s variable: name a GRID", name, value.Type)
	}
	return name
}

// bracketed are the values that the vendor writes in square brackets.
var bracketed = []string{"environment default", "latest", "custom"}

// plain expands text that is not SQL.
func (b *binder) plain(at place, node yaml.Node) string {
	return b.plainWith(at, node, b.expansion.Text)
}

func (b *binder) plainWith(at place, node yaml.Node, with func(string) (string, error)) string {
	// Typed without quotes, [Environment Default] is a list to YAML.
	if node.Kind == yaml.SequenceNode && len(node.Content) == 1 && slices.Contains(bracketed, strings.ToLower(node.Content[0].Value)) {
		node = yaml.Node{Kind: yaml.ScalarNode, Value: "[" + node.Content[0].Value + "]"}
	}
	text := b.expand(at, b.text(at, node), with)
	if isEnvironmentDefault(text) {
		return ""
	}
	return text
}

func isEnvironmentDefault(text string) bool { return strings.EqualFold(text, EnvironmentDefault) }

func (b *binder) sql(at place, fieldType FieldType, written string) (text string, isSQL bool) {
	taint := b.gridTaint
	if fieldType == Operand && (b.literal || !b.expansion.Lexicon().IsExpression(written)) {
		// Only the job's author makes an operand SQL, never a variable's value.
		taint = taint.With(b.expansion.Follow(func() { text = b.expand(at, written, b.expansion.Text) }))
		if !b.expansion.Raw() || !b.expansion.Lexicon().IsExpression(text) {
			return text, false
		}
	} else {
		text = b.expand(at, written, b.expansion.SQL)
	}
	if err := taint.CheckSQL(text); err != nil {
		b.errorf(at, LaunchValue, "%v", err)
	}
	if fieldType == SQL {
		return text, true
	}
	text, err := b.expansion.Lexicon().Fragment(text)
	if err != nil {
		b.errorf(at, InvalidValue, "%v", err)
	}
	return text, true
}

// expand gives "" for a text that has an error or is pending.
func (b *binder) expand(at place, text string, with func(string) (string, error)) string {
	if b.literal || !strings.Contains(text, "${") {
		return text
	}
	b.expansions++
	expanded, err := with(text)
	switch {
	case err == nil:
		return expanded
	case errors.Is(err, expr.ErrPending):
		b.pendings++
	case errors.Is(err, expr.ErrTainted):
		b.errorf(at, LaunchValue, "%v", err)
	default:
		b.errorf(at, InvalidExpression, "%v", err)
	}
	return ""
}

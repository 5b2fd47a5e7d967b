package job

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/sqltext"
	"github.com/millrace/millrace/internal/yamlfile"
)

// Bind checks a component's parameters against its spec and expands them.
// The Params are sound only if no finding is an error.
func (j *Job) Bind(c *Component, spec Spec, x *expr.Expansion) (Params, Findings) {
	b := binder{expansion: x}
	at := j.placeOf(c)
	b.checkKeys(at, c.parameters, append(keysOf(spec.Fields), "componentName")...)
	params := b.bind(at, spec.Fields, c.parameters)
	return params, b.findings
}

type binder struct {
	reader
	expansion *expr.Expansion
}

// bind serves a component and a row alike; at has a field only for a row.
func (b *binder) bind(at place, fields []Field, given yamlfile.Map[yaml.Node]) Params {
	params := Params{at: at, values: make(map[string]value, len(fields))}
	for _, f := range fields {
		if f.Type == Ignored || (f.Unless.Key != "" && params.Text(f.Unless.Key) == f.Unless.Is) {
			continue
		}
		fieldAt, node := field(at, given, f.Key)
		if at.field != "" {
			fieldAt.field = at.field + "." + f.Key
		}
		before := len(b.findings)
		v := b.value(fieldAt, f, node)
		if f.Required && v.text == "" && len(v.list)+len(v.rows) == 0 && len(b.findings) == before {
			b.errorf(fieldAt, MissingValue, "needs a value. %s", f.Help)
		}
		params.values[f.Key] = v
	}
	return params
}

func (b *binder) value(at place, f Field, node yaml.Node) value {
	v := value{at: at}
	switch {
	case node.Kind == yaml.MappingNode && isSet(node) && node.Content[0].Value == "fromGrid":
		b.errorf(at, UnsupportedFeature, "fromGrid is not supported by this version: write the values out")
	case f.Type == Unsupported:
		if isSet(node) && (node.Kind != yaml.ScalarNode || !b.isDefault(at, f, node)) {
			b.errorf(at, UnsupportedFeature, "not supported by this version. %s", f.Help)
		}
	case f.Type == List:
		for _, item := range b.list(at, node) {
			if text := b.plain(at.at(at.field, item.Line), item); text != "" {
				v.list = append(v.list, text)
			}
		}
	case f.Type == Rows:
		v.rows = b.rows(at, f.Cells, node)
	case f.Type == Text || f.Type == Flag:
		v.text = b.scalar(at, f, node)
	default:
		v.text, v.isSQL = b.sql(at, f.Type, b.text(at, node))
	}
	return v
}

func (b *binder) isDefault(at place, f Field, node yaml.Node) bool {
	text := b.plain(at, node)
	return text == "" || strings.EqualFold(text, f.Default)
}

func (b *binder) scalar(at place, f Field, node yaml.Node) string {
	text := cmp.Or(b.plain(at, node), f.Default)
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

// plain expands text that is not SQL.
func (b *binder) plain(at place, node yaml.Node) string {
	// Typed without quotes, [Environment Default] is a list to YAML.
	if node.Kind == yaml.SequenceNode && len(node.Content) == 1 && isEnvironmentDefault("["+node.Content[0].Value+"]") {
		return ""
	}
	text := b.expand(at, b.text(at, node), b.expansion.Text)
	if isEnvironmentDefault(text) {
		return ""
	}
	return text
}

func isEnvironmentDefault(text string) bool { return strings.EqualFold(text, EnvironmentDefault) }

func (b *binder) sql(at place, fieldType FieldType, written string) (text string, isSQL bool) {
	if fieldType == Operand && !sqltext.IsExpression(written) {
		// Only the job's author makes an operand SQL, never a variable's value.
		if text = b.expand(at, written, b.expansion.Text); !b.expansion.Raw() || !sqltext.IsExpression(text) {
			return text, false
		}
	} else {
		text = b.expand(at, written, b.expansion.SQL)
	}
	if fieldType == SQL {
		return text, true
	}
	text, err := sqltext.Fragment(text)
	if err != nil {
		b.errorf(at, InvalidValue, "%v", err)
	}
	return text, true
}

func (b *binder) expand(at place, text string, with func(string) (string, error)) string {
	expanded, err := with(text)
	if err != nil {
		b.errorf(at, InvalidExpression, "%v", err)
	}
	return expanded
}

func (b *binder) rows(at place, cells []Field, node yaml.Node) []Params {
	var rows []Params
	for _, row := range b.list(at, node) {
		at := at.at(at.field, row.Line)
		var given yamlfile.Map[yaml.Node]
		switch {
		case !isSet(row):
			continue
		case row.Kind == yaml.MappingNode:
			given = b.mapping(at, row)
			b.checkKeys(at, given, keysOf(cells)...)
		case row.Kind == yaml.ScalarNode && len(cells) > 1 && cells[1].Required:
			b.errorf(at, InvalidValue, "each row is a list of its own: [%s]", strings.Join(keysOf(cells), ", "))
			continue
		default:
			given = b.nameCells(at, cells, b.list(at, row))
		}
		rows = append(rows, b.bind(at, cells, given))
	}
	return rows
}

// nameCells turns a positional row into a named one. Rows differ in width
// between the vendor's releases.
func (b *binder) nameCells(at place, cells []Field, row []yaml.Node) yamlfile.Map[yaml.Node] {
	var given yamlfile.Map[yaml.Node]
	for i, cell := range row {
		if i < len(cells) {
			given = append(given, yamlfile.Entry[yaml.Node]{Key: cells[i].Key, Line: cell.Line, Value: cell})
		} else if isSet(cell) {
			b.warnf(at, Unused, "cell %d has no effect: a row is [%s]; quote a cell that holds a comma", i+1, strings.Join(keysOf(cells), ", "))
		}
	}
	return given
}

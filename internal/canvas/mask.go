package canvas

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/yamledit"
)

// Mask hides what may be a password, for those who may not read the file. It errs
// towards hiding: what no spec describes is hidden whole, and so are scripts.
func (j *Job) Mask(specs []job.Spec, redact func(string) string) {
	m := masker{redact}
	j.Description = m.text(j.Description)
	for _, c := range j.Components {
		fields := specOf(specs, j.Kind, c.Type).Fields
		for key, value := range c.Parameters {
			c.Parameters[key] = yamledit.Value{Node: m.value(fieldOf(fields, key), value.Node)}
		}
		for key, value := range c.Other {
			c.Other[key] = yamledit.Value{Node: m.value(fieldOf(otherFields, key), value.Node)}
		}
	}
	for i := range j.Notes {
		j.Notes[i].Content = m.text(j.Notes[i].Content)
	}
	for i := range j.Variables {
		m.variable(&j.Variables[i])
	}
}

type masker struct{ redact func(string) string }

var (
	// A query may be a signature.
	urlQuery = regexp.MustCompile(`(://[^\s?'"]*\?)[^\s'"]+`)
	// In prose, as in a note, a password has no quotes.
	labelled = regexp.MustCompile(`(?i)\b((?:password|passphrase|pwd|token)\s*:\s*|bearer\s+)[^\s'"]+`)
	// openFields take pairs of any name, so there is no telling which is a login.
	openFields = []string{"headers", "connectionOptions", "url"}
)

// MaskText hides what looks like a password in SQL, a URL or prose.
func MaskText(text string, redact func(string) string) string {
	text = urlQuery.ReplaceAllString(secret.MaskLiterals(redact(text)), "${1}"+secret.Mask)
	return labelled.ReplaceAllString(text, "${1}"+secret.Mask)
}

func (m masker) text(text string) string { return MaskText(text, m.redact) }

// hide spares a reference to a secret.
func hide(text string) string {
	if text == "" || secret.NameIn(text) != "" {
		return text
	}
	return secret.Mask
}

func (m masker) value(f job.Field, node *yaml.Node) *yaml.Node {
	isHidden := f.Key == "" || secret.IsSensitive(f.Key) || slices.Contains(openFields, f.Key) ||
		slices.Contains([]job.FieldType{job.Secret, job.Script, job.Ignored, job.Unsupported}, f.Type)
	switch node = yamledit.Get(node); {
	case isHidden, slices.ContainsFunc(yamledit.Entries(node), namesPassword):
		return mapTexts(node, hide)
	case yamledit.IsEmpty(node), node.Kind == yaml.ScalarNode, yamledit.Get(node, "fromGrid") != nil:
		return mapTexts(node, m.text)
	case node.Kind == yaml.MappingNode:
		for _, entry := range yamledit.Entries(node) {
			node = yamledit.Set(node, m.value(fieldOf(f.Cells, entry.Key), entry.Value), entry.Key)
		}
		return node
	case f.Type == job.Block: // by position, in one of several layouts
		return mapTexts(node, hide)
	}
	rows := yamledit.Items(node)
	for i, row := range rows {
		if row.Kind != yaml.SequenceNode {
			rows[i] = m.value(f, row)
			continue
		}
		cells := yamledit.Items(row)
		for c, cell := range cells {
			of := job.Field{Key: f.Key}
			if c < len(f.Cells) {
				of = f.Cells[c]
			}
			if c > 0 && secret.IsSensitive(yamledit.Get(row.Content[0]).Value) { // such as [password, hunter2]
				of = job.Field{}
			}
			cells[c] = m.value(of, cell)
		}
		rows[i] = yamledit.List(cells...)
	}
	return yamledit.List(rows...)
}

// namesPassword finds {variable: password, value: hunter2}.
func namesPassword(entry yamledit.Entry) bool {
	return (entry.Key == "name" || entry.Key == "variable") && secret.IsSensitive(yamledit.TextAt(entry.Value))
}

func (m masker) variable(v *Variable) {
	convert := m.text
	if v.Visibility == "PRIVATE" || secret.IsSensitive(v.Name) {
		convert = hide
	}
	v.Description, v.Value = m.text(v.Description), convert(v.Value)
	for _, row := range v.Rows {
		for c, cell := range slices.Backward(row) {
			if row[c] = convert(cell); c < len(v.Columns) && secret.IsSensitive(v.Columns[c].Name) || c > 0 && secret.IsSensitive(row[0]) {
				row[c] = hide(cell)
			}
		}
	}
}

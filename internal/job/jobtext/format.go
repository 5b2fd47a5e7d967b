// Package jobtext turns job documents into text.
//
// Format writes a new file as Matillion's designer would. Rewrite and Save put
// an edited document back into the text that it came from, and change only the
// lines of what was edited, so that a diff shows the edit and nothing else.
package jobtext

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const indentStep = 2

// Format writes a mapping in the vendor's style: two spaces to a level, dashes
// level with their key, text in double quotes or, if it has several lines, as a
// block, and null as nothing. A node that was read from a file keeps its style
// and its comments.
func Format(document *yaml.Node) []byte {
	var w writer
	w.comment(document.HeadComment, 0)
	w.children(document, 0)
	w.comment(document.FootComment, 0)
	return []byte(w.String())
}

type writer struct {
	strings.Builder
	// dashes start the next line: those of the list items that it opens.
	dashes string
}

// begin returns the start of a line.
func (w *writer) begin(indent int) string {
	start := w.dashes + strings.Repeat(" ", indent-len(w.dashes))
	w.dashes = ""
	return start
}

func (w *writer) comment(text string, indent int) {
	if text == "" {
		return
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			w.WriteString(strings.Repeat(" ", indent) + asComment(line))
		}
		w.WriteByte('\n')
	}
}

func asComment(line string) string {
	if strings.HasPrefix(line, "#") {
		return line
	}
	return "# " + line
}

func (w *writer) children(collection *yaml.Node, indent int) {
	for _, m := range members(collection) {
		w.comment(m.first().HeadComment, indent)
		w.member(m, indent)
		w.comment(m.first().FootComment, indent)
	}
}

// member writes an entry or an item, without the comments above and below it.
func (w *writer) member(m member, indent int) {
	line := w.begin(indent)
	if m.key == nil {
		line += "-"
	} else {
		line += keyText(m.key) + ":"
	}
	if m.value.Anchor != "" {
		line += " &" + m.value.Anchor
	}
	switch {
	case !isBlock(m.value):
		w.line(line+inline(m.value, line, indent), m.lineComment())
	case m.key == nil && m.value.Anchor == "":
		w.dashes = line
		w.children(m.value, indent+indentStep)
	case m.key != nil && m.value.Kind == yaml.SequenceNode:
		w.line(line, m.lineComment())
		w.children(m.value, indent)
	default:
		w.line(line, m.lineComment())
		w.children(m.value, indent+indentStep)
	}
}

var opensBlockScalar = regexp.MustCompile(`^[^\n]* [|>][\d+-]*\n`)

// line ends with the comment; a block scalar takes it after its | or >.
func (w *writer) line(text, comment string) {
	if comment != "" {
		end := len(text)
		if header := opensBlockScalar.FindString(text); header != "" {
			end = len(header) - 1
		}
		text = text[:end] + " " + asComment(strings.ReplaceAll(comment, "\n", " ")) + text[end:]
	}
	w.WriteString(text + "\n")
}

// inline returns what follows a key or a dash on its line.
func inline(node *yaml.Node, line string, indent int) string {
	if isNewText(node) && strings.Contains(node.Value, "\n") {
		node = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.LiteralStyle, Value: node.Value}
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return " *" + node.Value
	case isNull(node) && node.Value == "":
		return ""
	case node.Kind == yaml.ScalarNode && takesQuotes(node):
		return " " + foldedQuotes(node.Value, len([]rune(line))+1, indent+indentStep)
	}
	return " " + continuedLine.ReplaceAllString(inOwnStyle(node), "\n"+strings.Repeat(" ", indent)+"$1")
}

var continuedLine = regexp.MustCompile(`\n(.)`)

func isNewText(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 && node.Line == 0 && (node.Tag == "" || node.Tag == "!!str")
}

// takesQuotes holds for new text, and for what another style would not keep.
func takesQuotes(node *yaml.Node) bool {
	return isNewText(node) || node.Style == yaml.DoubleQuotedStyle || !isNull(node) && !survivesOwnStyle(node)
}

func survivesOwnStyle(node *yaml.Node) bool {
	var read map[string]yaml.Node
	written := inOwnStyle(node)
	err := yaml.Unmarshal([]byte(sampleKey+": "+written+"\n"), &read)
	value := read[sampleKey]
	// A |+ scalar would take in the blank lines that follow it.
	if strings.HasPrefix(written, `"`) || endsInBlankLines(&value) {
		return false
	}
	return err == nil && same(&value, node) && !strings.ContainsFunc(node.Value, func(c rune) bool { return c != '\n' && mustEscape(c) })
}

const sampleKey = "k"

// inOwnStyle leaves the styles that people type to the YAML library.
func inOwnStyle(node *yaml.Node) string {
	bare := *node
	bare.Anchor, bare.HeadComment, bare.LineComment, bare.FootComment = "", "", "", ""
	if bare.Style&yaml.TaggedStyle == 0 && bare.Tag != "!!str" {
		bare.Tag = "" // an edit may have turned a number into a word
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(indentStep)
	// It fails only on a malformed node, which Rewrite finds by reading its result.
	_ = encoder.Encode(map[string]*yaml.Node{sampleKey: &bare})
	_ = encoder.Close()
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), sampleKey+": "), "\n")
}

// notAWord matches the keys that some YAML reader takes for another type.
var notAWord = regexp.MustCompile(`(?i)^(y|n|yes|no|true|false|on|off|null|~|[-+]?[\d.]+|)$`)

func keyText(key *yaml.Node) string {
	if key.Tag == "!!merge" || key.Value == "y" && key.Line > 0 && key.Style == 0 { // a position that was typed by hand
		return key.Value
	}
	if key.Style == yaml.DoubleQuotedStyle || notAWord.MatchString(key.Value) || strings.ContainsFunc(key.Value, mustEscape) {
		return quotes(key.Value)
	}
	return inOwnStyle(&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key.Value, Style: key.Style & yaml.SingleQuotedStyle})
}

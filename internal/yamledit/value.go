package yamledit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// Value is any part of a document, as JSON. Keys keep their order, and each
// scalar is written as a string, so that a number keeps its digits.
type Value struct{ Node *yaml.Node }

// Of gives the node for something that encodes as JSON.
func Of(model any) (*yaml.Node, error) {
	encoded, err := json.Marshal(model)
	if err != nil {
		return nil, err
	}
	var v Value
	err = v.UnmarshalJSON(encoded)
	return v.Node, err
}

// IsNull holds for null, and for a value that was left out.
func (v Value) IsNull() bool { return v.Node == nil || isNull(resolve(v.Node)) }

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *Value) UnmarshalYAML(node *yaml.Node) error {
	v.Node = node
	return nil
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v Value) appendJSON(out []byte) []byte {
	if v.IsNull() {
		return append(out, "null"...)
	}
	switch node := resolve(v.Node); node.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		for _, entry := range Entries(node) {
			out = append(Value{entry.Value}.appendJSON(append(Value{Text(entry.Key)}.appendJSON(out), ':')), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range node.Content {
			out = append(Value{item}.appendJSON(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	default:
		quoted, _ := json.Marshal(node.Value) // a string cannot fail
		return append(out, quoted...)
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(encoded []byte) (err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	v.Node, err = readJSON(decoder, 0)
	return err
}

const maxDepth = 64

func readJSON(decoder *json.Decoder, depth int) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	} else if depth > maxDepth {
		return nil, fmt.Errorf("a value may have %d levels at most", maxDepth)
	}
	switch token := token.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "~"}, nil // within [...], null cannot be written as nothing
	case string:
		return Text(token), nil
	case json.Delim:
		node := List()
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() { // a key is a token like any other
			child, err := readJSON(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = decoder.Token()
		return node, err
	default:
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
		node.Tag = node.ShortTag()
		return node, nil
	}
}

var isPlainWord = regexp.MustCompile(`^[\w][\w./-]*$`).MatchString

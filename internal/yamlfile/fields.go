package yamlfile

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Located is a value that remembers its line, for mistakes that show only
// after decoding. Line is zero if the file does not have the key.
type Located[T any] struct {
	Value T
	Line  int
	// Null is set if the file spells out null or ~.
	Null bool
}

// Text is a string with its line.
type Text = Located[string]

func (l *Located[T]) decode(d decoder, what string, node *yaml.Node) error {
	l.Line, l.Null = node.Line, isNull(node) && node.Value != ""
	return d.decode(what, node, reflect.ValueOf(&l.Value).Elem())
}

// Map is a mapping whose keys are the user's own names, in the file's order. A
// list of names stands for those names without values.
type Map[T any] []Entry[T]

// Entry is one key of a Map.
type Entry[T any] struct {
	Key   string
	Line  int
	Value T
}

// Keys lists the keys in order.
func (m Map[T]) Keys() []string {
	keys := make([]string, len(m))
	for i, entry := range m {
		keys[i] = entry.Key
	}
	return keys
}

// Get returns the value of a key.
func (m Map[T]) Get(key string) (value T, found bool) {
	for _, entry := range m {
		if entry.Key == key {
			return entry.Value, true
		}
	}
	return value, false
}

func (m *Map[T]) decode(d decoder, what string, node *yaml.Node) error {
	if isNull(node) {
		return nil
	}
	if node.Kind == yaml.SequenceNode {
		return m.decodeNames(d, what, node)
	}
	pairs, err := d.pairs(what, node)
	if err != nil {
		return err
	}
	*m = make(Map[T], len(pairs))
	for i, p := range pairs {
		entry := &(*m)[i]
		entry.Key, entry.Line = p.key.Value, p.key.Line
		if err := d.decode("entry "+showKey(entry.Key)+" of "+what, p.value, reflect.ValueOf(&entry.Value).Elem()); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map[T]) decodeNames(d decoder, what string, list *yaml.Node) error {
	for _, item := range list.Content {
		name := resolve(item)
		if name.Kind != yaml.ScalarNode || isNull(name) {
			return Errorf(d.path, item.Line, "%s takes a list of names, or NAME: VALUE pairs without dashes", what)
		}
		*m = append(*m, Entry[T]{Key: name.Value, Line: item.Line})
	}
	return nil
}

// Unsupported is the type of a key that is reserved for a feature which this
// version lacks. Using the key is an error that says so.
type Unsupported struct{}

func (*Unsupported) decode(d decoder, what string, node *yaml.Node) error {
	return Errorf(d.path, node.Line, "%s is not supported by this version; remove the key", what)
}

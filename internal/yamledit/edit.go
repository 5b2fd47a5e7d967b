// Package yamledit changes YAML documents, for jobtext.Rewrite to put back into their text.
//
// No function changes the node that it is given. A result shares all that is
// unchanged with it, and so keeps those nodes' comments, styles and anchors. What
// is copied loses its anchor, so that aliases of it keep the old value.
package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Text makes a scalar.
func Text(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// List makes a sequence.
func List(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Entry is a key of a mapping, with its value.
type Entry struct {
	Key   string
	Value *yaml.Node
	key   *yaml.Node
}

// Entries lists those of a mapping, followed by those that it merges with <<. Anything else has none.
func Entries(mapping *yaml.Node) (entries []Entry) {
	if mapping = resolve(mapping); mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var bases []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Tag == "!!merge" {
			bases = Items(pair[1])
		} else {
			entries = append(entries, Entry{resolve(pair[0]).Value, pair[1], pair[0]})
		}
	}
	for _, base := range bases {
		for _, entry := range Entries(base) {
			if indexOf(entries, entry.Key) < 0 {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func indexOf(entries []Entry, key string) int {
	return slices.IndexFunc(entries, func(e Entry) bool { return e.Key == key })
}

// Items lists those of a sequence, and takes a lone value for a list of one.
func Items(list *yaml.Node) (items []*yaml.Node) {
	switch list = resolve(list); {
	case IsEmpty(list):
		return nil
	case list.Kind != yaml.SequenceNode:
		return []*yaml.Node{list}
	}
	for _, item := range list.Content {
		items = append(items, resolve(item))
	}
	return items
}

// IsEmpty holds for nil, null, "" and an empty list or mapping.
func IsEmpty(node *yaml.Node) bool {
	node = resolve(node)
	return node == nil || isNull(node) || node.Value == "" && len(node.Content) == 0
}

// isNull is false for Null, which people write for the choice of that name.
func isNull(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value != "Null" }

// Get gives the value at a path of keys, or nil.
func Get(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		entries := Entries(node)
		i := indexOf(entries, key)
		if i < 0 {
			return nil
		}
		node = entries[i].Value
	}
	return resolve(node)
}

// TextAt gives the scalar at a path of keys, or "".
func TextAt(node *yaml.Node, path ...string) string {
	if node = Get(node, path...); IsEmpty(node) {
		return ""
	}
	return node.Value
}

// copyOf gives a node of a kind that may be changed, with the contents of node if that is of the kind.
func copyOf(node *yaml.Node, kind yaml.Kind) *yaml.Node {
	if node = resolve(node); node == nil || node.Kind != kind || len(node.Content) == 0 {
		return &yaml.Node{Kind: kind}
	}
	copied := *node
	copied.Anchor, copied.Content = "", slices.Clone(node.Content)
	return &copied
}

func withEntries(mapping *yaml.Node, entries []Entry) *yaml.Node {
	mapping = copyOf(mapping, yaml.MappingNode)
	mapping.Content = nil
	for _, entry := range entries {
		mapping.Content = append(mapping.Content, entry.key, entry.Value)
	}
	return mapping
}

// Set puts a value at a path of keys, and makes the mappings that lead there. Nil removes the key.
func Set(node, value *yaml.Node, path ...string) *yaml.Node {
	switch {
	case value == Get(node, path...):
		return node
	case len(path) == 0:
		return value
	}
	if value = Set(Get(node, path[0]), value, path[1:]...); value == nil {
		// The entries are written out, or a merged one would show through.
		return withEntries(node, slices.DeleteFunc(Entries(node), func(e Entry) bool { return e.Key == path[0] }))
	}
	mapping := copyOf(node, yaml.MappingNode)
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == path[0] {
			pair[1] = value
			return mapping
		}
	}
	mapping.Content = append(mapping.Content, Text(path[0]), value)
	return mapping
}

// Rename gives the last key of a path another name, in its place.
func Rename(node *yaml.Node, name string, path ...string) *yaml.Node {
	within := path[:len(path)-1]
	entries := Entries(Get(node, within...))
	i := indexOf(entries, path[len(within)])
	if i < 0 {
		return node
	}
	key := *resolve(entries[i].key)
	key.Tag, key.Value = "!!str", name
	entries[i].key = &key
	return Set(node, withEntries(Get(node, within...), entries), within...)
}

// Put is Set for a value that has been away, as in a form: it keeps of the old one all that says the same.
func Put(node, value *yaml.Node, path ...string) *yaml.Node {
	if value != nil {
		value = merge(Get(node, path...), value)
	}
	return Set(node, value, path...)
}

func merge(old, now *yaml.Node) *yaml.Node {
	switch was := resolve(old); {
	case was == nil:
		return now
	case same(was, now):
		return old
	case was.Kind != now.Kind:
		return now
	case now.Kind == yaml.MappingNode:
		for _, entry := range Entries(was) {
			if Get(now, entry.Key) == nil {
				was = Set(was, nil, entry.Key)
			}
		}
		for _, entry := range Entries(now) {
			was = Put(was, entry.Value, entry.Key)
		}
		return was
	case now.Kind == yaml.SequenceNode:
		return mergeItems(was, now)
	default:
		scalar := *now
		if now.Tag == "!!str" && was.Line > 0 && was.Style == 0 && isPlainWord(now.Value) { // it needs no more quotes than the old one had
			scalar.Line, scalar.Column = was.Line, was.Column
		}
		return &scalar
	}
}

// mergeItems knows an item by its contents, or in a list that keeps its length by its place.
func mergeItems(old, now *yaml.Node) *yaml.Node {
	list, unused := copyOf(old, yaml.SequenceNode), slices.Clone(old.Content)
	list.Content = slices.Clone(now.Content)
	for i, item := range now.Content {
		if j := slices.IndexFunc(unused, func(o *yaml.Node) bool { return o != nil && same(o, item) }); j >= 0 {
			list.Content[i], unused[j] = unused[j], nil
		}
	}
	for i, item := range now.Content {
		switch {
		case list.Content[i] != item:
		case len(unused) == len(now.Content) && unused[i] != nil:
			list.Content[i] = merge(unused[i], item)
		case len(old.Content) > 0 && old.Content[0].Kind == item.Kind && len(item.Content) > 0:
			row := *item
			row.Style, list.Content[i] = old.Content[0].Style, &row
		}
	}
	return list
}

// same compares what two nodes say. Every scalar is text, and the order of keys does not count.
func same(a, b *yaml.Node) bool {
	switch a, b = resolve(a), resolve(b); {
	case b == nil:
		return false
	case isNull(a) || isNull(b):
		return isNull(a) == isNull(b) || a.Value != "" && a.Value == b.Value || a.Kind != b.Kind && IsEmpty(a) && IsEmpty(b)
	case a.Kind == yaml.MappingNode && b.Kind == yaml.MappingNode:
		entries := Entries(a)
		return len(entries) == len(Entries(b)) && !slices.ContainsFunc(entries, func(e Entry) bool { return !same(e.Value, Get(b, e.Key)) })
	}
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}

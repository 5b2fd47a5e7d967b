package project

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Excerpt gives a millrace.yaml with only what a sync needs in one environment.
// Of the connections it has the warehouse's, and those that some texts may name.
func (p *Project) Excerpt(environment string, texts ...[]byte) ([]byte, error) {
	keys, _ := p.file.Environments.Get(environment)
	texts = append(texts, []byte(keys.Warehouse.Value))
	isNamed := func(name string) bool {
		return slices.ContainsFunc(texts, func(text []byte) bool { return bytes.Contains(text, []byte(name)) })
	}
	return yaml.Marshal(pruned(p.node, func(path []string) bool {
		if path[0] == "environments" && len(path) > 1 {
			if path[1] != environment {
				return false
			}
			if path = path[2:]; len(path) == 0 {
				return true
			}
		}
		if path[0] == "connections" && len(path) == 2 {
			return isNamed(path[1])
		}
		return slices.Contains([]string{"environments", "connections", "secrets", "warehouse", "cloud", "buckets"}, path[0])
	}))
}

// pruned copies a node without comments and aliases, and without the keys whose paths are not kept.
func pruned(node *yaml.Node, keeps func(path []string) bool, path ...string) *yaml.Node {
	if node == nil {
		return &yaml.Node{Kind: yaml.MappingNode}
	}
	if node.Kind == yaml.AliasNode {
		return pruned(node.Alias, keeps, path...)
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style &^ yaml.FlowStyle, Tag: node.Tag, Value: node.Value}
	for i := 0; i < len(node.Content); i++ {
		if node.Kind != yaml.MappingNode {
			copied.Content = append(copied.Content, pruned(node.Content[i], keeps, path...))
			continue
		}
		key, within := node.Content[i], path
		if i++; key.Tag != "!!merge" {
			within = append(slices.Clone(path), key.Value)
		}
		if key.Tag == "!!merge" || keeps(within) {
			copied.Content = append(copied.Content, pruned(key, keeps), pruned(node.Content[i], keeps, within...))
		}
	}
	return copied
}

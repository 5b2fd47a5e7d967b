package canvas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/yamledit"
)

// home gives the path of the names that a link is among, and its own name there.
func (e *editor) home(link Link) (path []string, name string) {
	switch link.On {
	case Source:
		return at(link.To, "sources"), link.From
	case job.Iteration:
		return at(link.From, string(job.Iteration)), link.To
	}
	for _, entry := range yamledit.Entries(e.get(at(link.From, "transitions")...)) {
		if strings.EqualFold(entry.Key, string(link.On)) {
			return at(link.From, "transitions", entry.Key), link.To
		}
	}
	return at(link.From, "transitions", string(link.On)), link.To
}

func indexOf(names []*yaml.Node, name string) int {
	return slices.IndexFunc(names, func(n *yaml.Node) bool { return n.Value == name })
}

func (e *editor) link(link Link) error {
	if err := cmp.Or(e.require(link.From), e.require(link.To)); err != nil {
		return err
	}
	path, name := e.home(link)
	switch names := yamledit.Items(e.get(path...)); {
	case (link.On == Source) != (e.kind == job.Transformation):
		return fmt.Errorf("a transformation's links are on %s, and no others are", Source)
	case link.From == link.To:
		return fmt.Errorf("%q cannot be linked to itself", name)
	case link.On == job.Iteration:
		e.putModel(name, path...)
	case indexOf(names, name) < 0:
		e.put(yamledit.List(append(names, yamledit.Text(name))...), path...)
	}
	return nil
}

// unlink also takes a link to a component that is gone.
func (e *editor) unlink(link Link) error {
	if path, name := e.home(link); !e.replace(path, name, "") {
		return fmt.Errorf("there is no link from %q to %q on %s", link.From, link.To, link.On)
	}
	return nil
}

// replace changes a name among those at a path, or with "" removes it. It reports whether that was there.
func (e *editor) replace(path []string, old, now string) bool {
	names := yamledit.Items(e.get(path...))
	i := indexOf(names, old)
	switch {
	case i < 0:
		return false
	case now == "":
		e.put(yamledit.List(slices.Delete(names, i, i+1)...), path...)
		e.prune(path...)
		if within := path[:len(path)-1]; len(within) > len(at("")) {
			e.prune(within...)
		}
	case e.get(path...).Kind == yaml.ScalarNode:
		e.putModel(now, path...)
	default:
		names[i] = yamledit.Text(now)
		e.put(yamledit.List(names...), path...)
	}
	e.replace(path, old, now) // it may be there twice
	return true
}

// relink does so in all the links that name a component.
func (e *editor) relink(old, now string) {
	for _, c := range e.components() {
		if e.replace(at(c, "sources"), old, now) && now != "" {
			e.renameSource(c, old, now)
		}
		e.replace(at(c, string(job.Iteration)), old, now)
		for _, entry := range yamledit.Entries(e.get(at(c, "transitions")...)) {
			e.replace(at(c, "transitions", entry.Key), old, now)
		}
	}
}

func (e *editor) remove(component string) error {
	if err := e.require(component); err != nil {
		return err
	}
	e.put(nil, at(component)...)
	e.put(nil, "design", "components", component)
	e.relink(component, "")
	return nil
}

func (e *editor) rename(r Renaming) error {
	if err := e.require(r.Component); err != nil || r.To == r.Component {
		return err
	}
	if err := e.requireFree(r.To); err != nil {
		return err
	}
	e.put(nil, "design", "components", r.To) // left by a component that is gone
	e.root = yamledit.Rename(yamledit.Rename(e.root, r.To, at(r.Component)...), r.To, "design", "components", r.Component)
	if e.get(at(r.To, "parameters", nameKey)...) != nil {
		e.putModel(r.To, at(r.To, "parameters", nameKey)...)
	}
	e.relink(r.Component, r.To)
	return nil
}

// renameSource follows a source's new name in a component's parameters. Where
// a join's expressions know the source by its name, the old one becomes its alias.
func (e *editor) renameSource(component, old, now string) {
	path := at(component, "parameters")
	if e.get(path...) == nil {
		return
	}
	parameters := mapTexts(e.get(path...), strings.NewReplacer("$T{"+old+"}", "$T{"+now+"}").Replace)
	follow := func(owner *yaml.Node, key, aliasKey string) *yaml.Node {
		if yamledit.TextAt(owner, key) != old {
			return owner
		}
		if aliasKey != "" && yamledit.TextAt(owner, aliasKey) == "" {
			owner = yamledit.Set(owner, yamledit.Text(old), aliasKey)
		}
		return yamledit.Put(owner, yamledit.Text(now), key)
	}
	parameters = follow(follow(follow(parameters, "mainTable", "mainTableAlias"), "masterTable", ""), "primaryTable", "")
	if joins := yamledit.Get(parameters, "joins"); joins != nil && joins.Kind == yaml.SequenceNode {
		rows := yamledit.Items(joins)
		for i, row := range rows {
			if cells := yamledit.Items(row); len(cells) > 1 && cells[0].Value == old {
				if cells[0] = yamledit.Text(now); yamledit.IsEmpty(cells[1]) {
					cells[1] = yamledit.Text(old)
				}
				row = yamledit.List(cells...)
			}
			rows[i] = follow(row, "source", "alias")
		}
		parameters = yamledit.Put(parameters, yamledit.List(rows...), "joins")
	}
	e.put(parameters, path...)
}

// mapTexts copies a tree with each scalar converted.
func mapTexts(node *yaml.Node, convert func(string) string) *yaml.Node {
	if node = yamledit.Get(node); yamledit.IsEmpty(node) {
		return node
	}
	switch node.Kind {
	case yaml.MappingNode:
		for _, entry := range yamledit.Entries(node) {
			node = yamledit.Set(node, mapTexts(entry.Value, convert), entry.Key)
		}
		return node
	case yaml.SequenceNode:
		items := yamledit.Items(node)
		for i, item := range items {
			items[i] = mapTexts(item, convert)
		}
		return yamledit.List(items...)
	}
	if text := convert(node.Value); text != node.Value {
		return yamledit.Text(text)
	}
	return node
}

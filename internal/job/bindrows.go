package job

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/yamlfile"
)

// collection binds a List, Rows or Matrix, written out or taken from a grid.
func (b *binder) collection(v *value, f Field, node yaml.Node) {
	if node.Kind == yaml.MappingNode && isSet(node) && node.Content[0].Value == "fromGrid" {
		defer func(was bool, taint expr.Taint) { b.literal, b.gridTaint = was, taint }(b.literal, b.gridTaint)
		b.gridTaint = b.expansion.Follow(func() { node = b.gridRows(v.at, *node.Content[1], f.Type == List) })
		b.literal, v.fromGrid = true, true
	}
	switch f.Type {
	case List:
		for _, item := range b.list(v.at, node) {
			if text := b.plain(v.at.at(v.at.field, item.Line), item); text != "" {
				v.list = append(v.list, text)
			}
		}
	case Rows:
		v.rows = b.rows(v.at, f.Cells, node)
	default:
		v.matrix = b.matrix(v.at, node, func(at place, cell yaml.Node) string { return b.expand(at, b.text(at, cell), b.expansion.Text) })
		v.nulls = new(reader).matrix(v.at, node, func(_ place, cell yaml.Node) string {
			if isNull(cell) {
				return cell.ShortTag()
			}
			return ""
		})
	}
}

// gridRows writes out the columns of a grid that a fromGrid names.
func (b *binder) gridRows(at place, node yaml.Node, flat bool) yaml.Node {
	keys := b.mapping(at, node)
	b.checkKeys(at, keys, "variable", "columns")
	_, nameNode := field(at, keys, "variable")
	if !isSet(nameNode) {
		b.errorf(at, MissingValue, "fromGrid needs the key variable, with the name of a grid")
	}
	findings := len(b.findings)
	name := b.variableName(at, GridName, b.plain(at, nameNode))
	if name == "" || len(b.findings) > findings {
		return yaml.Node{}
	}
	grid, err := b.expansion.Scope.Get(name)
	if err != nil {
		b.errorf(at, InvalidExpression, "%v", err)
	}
	b.expansion.Meet(grid.Taint)
	_, columnsNode := field(at, keys, "columns")
	columns := b.chosenColumns(at, grid, columnsNode)
	if grid.Pending {
		b.pendings++
		return yaml.Node{}
	}
	rows := yaml.Node{Kind: yaml.SequenceNode}
	for _, cells := range grid.Rows {
		row := &yaml.Node{Kind: yaml.SequenceNode}
		for _, c := range columns {
			cell := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str"}
			if c >= 0 {
				cell.Value = cells[c]
			}
			row.Content = append(row.Content, cell)
		}
		if flat {
			rows.Content = append(rows.Content, row.Content...)
		} else {
			rows.Content = append(rows.Content, row)
		}
	}
	return rows
}

// chosenColumns gives -1 for a cell that stays empty, and all columns if none is named.
func (b *binder) chosenColumns(at place, grid expr.Value, node yaml.Node) []int {
	var columns []int
	for _, item := range b.list(at, node) {
		c := -1
		if name := b.plain(at, item); name != "" {
			var err error
			if c, err = grid.Column(name); err != nil {
				b.errorf(at, InvalidValue, "%v", err)
				c = -1
			}
		}
		columns = append(columns, c)
	}
	if columns == nil {
		for c := range grid.Columns {
			columns = append(columns, c)
		}
	}
	return columns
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
			b.errorf(at, InvalidValue, "each row is a list of its own: [%s]", strings.Join(namesOf(cells), ", "))
			continue
		default:
			given = b.nameCells(at, cells, b.list(at, row))
		}
		rows = append(rows, b.bind(at, cells, given))
	}
	return rows
}

// block binds even a block that is left out, for its defaults. The vendor
// writes a positional one as a list, as one row, or as a row for each cell.
func (b *binder) block(at place, cells []Field, node yaml.Node) Params {
	if node.Kind != yaml.SequenceNode {
		given := b.mapping(at, node)
		b.checkKeys(at, given, keysOf(cells)...)
		return b.bind(at, cells, given)
	}
	var row []yaml.Node
	for _, item := range b.list(at, node) {
		if item.Kind == yaml.SequenceNode && isSet(item) {
			row = append(row, b.list(at, item)...)
		} else {
			row = append(row, item)
		}
	}
	return b.bind(at, cells, b.nameCells(at, cells, row))
}

// nameCells turns a positional row into a named one. Rows differ in width
// between the vendor's releases.
func (b *binder) nameCells(at place, cells []Field, row []yaml.Node) yamlfile.Map[yaml.Node] {
	var given yamlfile.Map[yaml.Node]
	for i, cell := range row {
		if i < len(cells) {
			given = append(given, yamlfile.Entry[yaml.Node]{Key: cells[i].Key, Line: cell.Line, Value: cell})
		} else if isSet(cell) {
			b.warnf(at, Unused, "cell %d has no effect: a row is [%s]; quote a cell that holds a comma", i+1, strings.Join(namesOf(cells), ", "))
		}
	}
	return given
}

package components

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
)

var join = transform.Component{
	Spec: job.Spec{
		Type: "join", Kind: job.Transformation, Title: "Join", Inputs: job.SeveralInputs,
		Help: "Joins its sources to the main one, in order. Only the mapped columns come out.",
		Fields: []job.Field{
			{Key: "mainTable", Required: true, Help: "The source to start from."},
			{Key: "mainTableAlias", Help: "Its name in expressions and mappings. Left out, the source's name."},
			{Key: "joins", Type: job.Rows, Required: true, Help: "The other sources.", Cells: []job.Field{
				{Key: "source", Required: true, Help: "A source's name."},
				{Key: "alias", Help: "Left out, the source's name."},
				{Key: "type", Default: "Inner", Help: "The kind of join.", Choices: []job.Choice{
					{"Inner"}, {"Left", "Left Outer"}, {"Right", "Right Outer"}, {"Full", "Full Outer", "Outer"}, {"Cross"},
				}},
			}},
			{Key: "joinExpressions", Type: job.Rows, Help: "One condition for each join, in the same order.", Cells: []job.Field{
				{Key: "expression", Type: job.Expression, Help: "What follows ON. A cross join leaves it empty."},
				{Key: "label", Type: job.Ignored, Help: "The vendor's caption."},
			}},
			{Key: "columnMappings", Type: job.Rows, Required: true, Help: "The columns that come out.", Cells: []job.Field{
				{Key: "column", Required: true, Help: "`ALIAS.COLUMN`, without quotes."},
				{Key: "name", Help: "Left out, the column keeps its name."},
			}},
		},
	},
	Select: func(n *transform.Node) (transform.Select, error) {
		j := joiner{Node: n}
		from, err := j.from()
		if err != nil {
			return transform.Select{}, err
		}
		var list projection
		for _, row := range n.Rows("columnMappings") {
			if err := j.mapColumn(&list, row); err != nil {
				return transform.Select{}, err
			}
		}
		return list.from(from), nil
	},
}

// joiner remembers the input behind each alias.
type joiner struct {
	*transform.Node
	aliases []string
	sides   []transform.Relation
}

func (j *joiner) from() (string, error) {
	from, err := j.side(j.Params, "mainTable", "mainTableAlias")
	if err != nil {
		return "", err
	}
	conditions := j.Rows("joinExpressions")
	if len(conditions) > len(j.Rows("joins")) {
		return "", j.Errorf("joinExpressions", "there are more conditions than joins: combine those of one join with AND")
	}
	for i, row := range j.Rows("joins") {
		side, err := j.side(row, "source", "alias")
		if err != nil {
			return "", err
		}
		kind, on := strings.ToUpper(row.Text("type")), ""
		if i < len(conditions) {
			on = conditions[i].Text("expression")
		}
		switch {
		case on == "" && kind == "CROSS":
			from += "\nCROSS JOIN " + side
		case on == "":
			return "", j.Errorf("joinExpressions", "the join to %q has no condition: add one as row %d", row.Text("source"), i+1)
		case kind == "CROSS":
			return "", row.Errorf("type", "a cross join takes no condition: empty row %d of joinExpressions, or choose Inner", i+1)
		default:
			from += "\n" + kind + " JOIN " + side + " ON " + on
		}
	}
	return from, nil
}

func (j *joiner) side(in job.Params, sourceKey, aliasKey string) (string, error) {
	var sources []string
	for _, input := range j.Inputs {
		sources = append(sources, input.Name)
	}
	source := in.Text(sourceKey)
	i := slices.Index(sources, source)
	if i < 0 {
		return "", in.Errorf(sourceKey, "%q is not among the sources%s", source, fault.Suggest(source, sources))
	}
	alias := cmp.Or(in.Text(aliasKey), source)
	if slices.ContainsFunc(j.aliases, func(other string) bool { return strings.EqualFold(other, alias) }) {
		return "", in.Errorf(aliasKey, "the alias %q is used twice: rename one", alias)
	}
	j.aliases, j.sides = append(j.aliases, alias), append(j.sides, j.Inputs[i])
	return j.Inputs[i].SQL + " AS " + j.Dialect.Quote(alias), nil
}

// mapColumn splits after the longest alias that fits, as both parts may hold dots.
func (j *joiner) mapColumn(list *projection, row job.Params) error {
	path, best := row.Text("column"), -1
	for i, alias := range j.aliases {
		fits := len(path) > len(alias) && strings.EqualFold(path[:len(alias)+1], alias+".")
		if fits && (best < 0 || len(alias) > len(j.aliases[best])) {
			best = i
		}
	}
	if best < 0 {
		return row.Errorf("column", "write %q as ALIAS.COLUMN; the aliases are %s", path, strings.Join(j.aliases, ", "))
	}
	name := path[len(j.aliases[best])+1:]
	column, err := j.sides[best].Column(row, "column", name)
	list.add(j.Node, j.Dialect.Quote(j.aliases[best])+"."+j.Dialect.Quote(column.Name), cmp.Or(row.Text("name"), name))
	return err
}

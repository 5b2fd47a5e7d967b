package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
)

// generator has the server work out the generated columns, which the log leaves
// out. Their expressions are immutable, so evaluating them over a change's own
// values gives what the row held at that moment.
type generator struct {
	table *candidate
	// outputs are the columns to work out, and expressions their SQL.
	outputs     []change.Column
	expressions []string
	// declared has each column's type, and collations its collation, as SQL.
	declared, collations map[string]string
}

const generatorQuery = `
	SELECT a.attname, format_type(a.atttypid, a.atttypmod),
		CASE WHEN a.attcollation = 0 THEN '' ELSE ' COLLATE ' || a.attcollation::regcollation END,
		CASE WHEN a.attgenerated = '' THEN '' ELSE pg_get_expr(d.adbin, d.adrelid) END
	FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
	WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`

const ownExpressionsQuery = `
	SELECT count(DISTINCT (a.attname, pg_get_expr(d.adbin, d.adrelid))) > count(DISTINCT a.attname)
	FROM pg_partition_tree($1::oid) t JOIN pg_attribute a ON a.attrelid = t.relid AND a.attgenerated <> '' AND NOT a.attisdropped
	JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum`

// addGenerated returns the batch with its generated columns, or a Doubt.
func (l *log) addGenerated(ctx context.Context, r *relation, batch *change.Batch) (change.Item, error) {
	lacks := func(c columnStamp) bool { return c.Generated != "" && change.IndexOf(r.columns, c.Name) < 0 }
	if r.table == nil || !slices.ContainsFunc(r.table.stamp.Columns, lacks) {
		return batch, nil
	}
	var err error
	if r.generator == nil || r.generator.table.Stamp != r.table.Stamp {
		r.generator, err = l.db.newGenerator(ctx, r)
	}
	if err == nil {
		err = r.generator.extend(ctx, l.db, batch)
	}
	if err == nil || fault.IsTransient(err) || ctx.Err() != nil {
		return batch, err
	}
	r.generator = nil
	last := batch.Changes[batch.Len()-1].Tx.Order
	return change.Doubt{Table: batch.Table, Order: last, Reason: "its generated columns could not be worked out: " + err.Error()}, nil
}

func (db *database) newGenerator(ctx context.Context, r *relation) (*generator, error) {
	g := &generator{table: r.table, declared: map[string]string{}, collations: map[string]string{}}
	var name, declared, collation, expression string
	err := db.each(ctx, generatorQuery, []any{r.oid}, []any{&name, &declared, &collation, &expression}, func() {
		g.declared[name], g.collations[name] = declared, collation
		if i := change.IndexOf(r.table.Columns, name); i >= 0 && expression != "" && change.IndexOf(r.columns, name) < 0 {
			g.outputs = append(g.outputs, change.Column{Name: name, Type: r.table.Columns[i].Type.Plain()})
			g.expressions = append(g.expressions, asText(fmt.Sprintf("CAST(%s AS %s)", expression, declared)))
		}
	})
	var differs bool
	if err == nil && r.isPartitioned() {
		err = db.row(ctx, ownExpressionsQuery, []any{r.oid}, &differs)
	}
	if differs {
		err = errors.New("a partition has an expression of its own")
	}
	return g, err
}

// extend puts the generated columns into a batch, where the table has them.
func (g *generator) extend(ctx context.Context, db *database, batch *change.Batch) error {
	after, err := g.evaluate(ctx, db, batch, batch.After, func(row int) (bool, int32) {
		return batch.Changes[row].Op != change.Delete, batch.Changes[row].Old
	})
	if err != nil {
		return err
	}
	before, err := g.evaluate(ctx, db, batch, batch.Before, func(int) (bool, int32) { return batch.Identity == nil, change.NoImage })
	if err != nil {
		return err
	}
	batch.Columns = slices.Clone(batch.Columns)
	for i, c := range g.outputs {
		place := 0
		for _, earlier := range g.table.Columns[:change.IndexOf(g.table.Columns, c.Name)] {
			place = max(place, change.IndexOf(batch.Columns, earlier.Name)+1)
		}
		batch.Columns = slices.Insert(batch.Columns, place, c)
		batch.After, batch.Before = slices.Insert(batch.After, place, after[i]), slices.Insert(batch.Before, place, before[i])
	}
	return nil
}

// evaluate works out the outputs for the images that are whole rows. A large
// value that the log left out as unchanged comes from the old image, else from
// the table; should it have changed since, a later change sets things right.
func (g *generator) evaluate(ctx context.Context, db *database, batch *change.Batch, images change.Rows, whole func(row int) (bool, int32)) (change.Rows, error) {
	var wanted []int
	for row := range images.Len() {
		if ok, _ := whole(row); ok {
			wanted = append(wanted, row)
		}
	}
	var (
		args                    []any
		arrays, aliases, inputs []string
		key                     []string
		lookUp                  bool
	)
	for column, c := range batch.Columns {
		inKey := slices.Contains(g.table.Key, c.Name)
		mentioned := func(e string) bool { return strings.Contains(e, strings.ReplaceAll(c.Name, `"`, `""`)) }
		if g.declared[c.Name] == "" || !inKey && len(args) > 0 && !slices.ContainsFunc(g.expressions, mentioned) {
			continue
		}
		texts, absent := make([]*string, len(wanted)), make([]bool, len(wanted))
		for i, row := range wanted {
			v := &images[column]
			if _, old := whole(row); v.States[row] == change.Unchanged && old != change.NoImage {
				v, row = &batch.Before[column], int(old)
			}
			if absent[i] = v.States[row] == change.Unchanged; !absent[i] && v.States[row] != change.Null {
				texts[i] = new(v.Text(row))
			}
		}
		args = append(args, texts, absent)
		n, name := len(args), quote(c.Name)
		arrays, aliases = append(arrays, fmt.Sprintf("$%d::text[], $%d::bool[]", n-1, n)), append(aliases, fmt.Sprintf("v%d, absent%[1]d", n))
		value := fmt.Sprintf("CAST(u.v%d AS %s)", n, g.declared[c.Name])
		if inKey {
			key = append(key, "t."+name+" = "+value)
		}
		if slices.Contains(absent, true) {
			value, lookUp = fmt.Sprintf("CASE WHEN u.absent%d THEN t.%s ELSE %s END", n, name, value), true
		}
		inputs = append(inputs, "("+value+")"+g.collations[c.Name]+" AS "+name)
	}
	from := fmt.Sprintf("unnest(%s) WITH ORDINALITY u(%s, place)", strings.Join(arrays, ", "), strings.Join(aliases, ", "))
	if lookUp && len(key) == 0 {
		return nil, errors.New("the log has left out a value, and there is no key to find it by")
	} else if lookUp {
		only := "ONLY "
		if g.table.stamp.Kind == partitioned {
			only = ""
		}
		from += " LEFT JOIN " + only + quoteTable(g.table.Name) + " t ON " + strings.Join(key, " AND ")
	}
	query := fmt.Sprintf("SELECT (SELECT ARRAY[%s] FROM (SELECT %s) inputs) FROM %s ORDER BY u.place", strings.Join(g.expressions, ", "), strings.Join(inputs, ", "), from)
	return g.collect(ctx, db, query, args, wanted, images.Len())
}

// collect runs the query, which has a result for each wanted row.
func (g *generator) collect(ctx context.Context, db *database, query string, args []any, wanted []int, count int) (change.Rows, error) {
	outputs := change.NewRows(g.outputs)
	skipTo := func(row int) {
		for outputs.Len() < row {
			outputs.AddState(change.Unchanged)
		}
	}
	var (
		texts []*string
		err   error
	)
	if len(wanted) > 0 && len(outputs) > 0 {
		err = db.each(ctx, query, args, []any{&texts}, func() {
			skipTo(wanted[0])
			wanted = wanted[1:]
			for i, text := range texts {
				switch {
				case text == nil:
					outputs[i].AddState(change.Null)
				case g.table.stamp.column(g.outputs[i].Name).Type == moneyOID:
					addMoney(&outputs[i], []byte(*text))
				default:
					outputs[i].AddText([]byte(*text))
				}
			}
		})
	}
	if len(outputs) > 0 {
		skipTo(count)
	}
	return outputs, err
}

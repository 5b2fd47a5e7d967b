package checksum

import (
	"context"
	"testing"

	"github.com/millrace/millrace/internal/change"
)

var columns = []change.Column{{Name: "id", Type: change.Type{Kind: change.Int64}}, {Name: "n", Type: change.Type{Kind: change.Int64}}}

// side has the keys 0 to count-1, from the last to the first if backwards.
func side(count int64, backwards bool, value func(id int64) int64) Side {
	return func(_ context.Context, emit func(change.Rows)) error {
		rows := change.NewRows(columns)
		for id := range count {
			if backwards {
				id = count - 1 - id
			}
			rows[0].AddWord(id)
			rows[1].AddWord(value(id))
		}
		emit(rows)
		return nil
	}
}

func TestOrderIsNoDifferenceButSwappedValuesAre(t *testing.T) {
	swapped := func(id int64) int64 { return map[int64]int64{3: 40, 40: 3}[id] }
	straight := func(id int64) int64 { return map[int64]int64{3: 3, 40: 40}[id] }
	c := Comparison{Columns: columns, Key: []int{0}, Source: side(1000, false, straight), Replica: side(1000, true, straight)}
	if outcome, err := c.Run(t.Context()); err != nil || len(outcome.Differences) > 0 || outcome.Source != outcome.Replica {
		t.Errorf("equal sides give %+v, %v", outcome, err)
	}
	c.Replica = side(999, true, swapped)
	outcome, err := c.Run(t.Context())
	if err != nil || [3]Difference(outcome.Differences) != [3]Difference{{"id=3", "changed"}, {"id=40", "changed"}, {"id=999", "missing"}} {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestManyDifferencesAreCountedOnlyInPart(t *testing.T) {
	const count = examinedRows + examinedRows/4
	same := func(id int64) int64 { return id }
	c := Comparison{Columns: columns, Key: []int{0}, Source: side(count, false, same), Replica: side(0, false, same)}
	outcome, err := c.Run(t.Context())
	if named := len(outcome.Differences); err != nil || !outcome.Partial || outcome.Source.Count != count || named < examinedRows || named > examinedRows+100 {
		t.Errorf("%d of %d rows were named, partial: %t, %v", named, outcome.Source.Count, outcome.Partial, err)
	}
}

// Sums are stored with a sync, so this value must hold in every release.
func TestStoredForm(t *testing.T) {
	c := Comparison{Columns: columns, Source: side(3, false, func(id int64) int64 { return -id }), Replica: side(0, false, nil)}
	if outcome, _ := c.Run(t.Context()); outcome.Source.String() != "1:3:a7b39bc19b4c2aa88accea1ce2ea3e26" {
		t.Errorf("got %s", outcome.Source)
	}
}

package merge

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/millrace/millrace/internal/change"
)

// worthOrdering is the least number of versions for which the savings here outweigh a statement.
const worthOrdering = 1000

// isOrdered holds where an index on a whole number is walked for each version.
func (m *merger) isOrdered(versions []int32) bool {
	if !m.d.IndexKeys || len(m.key) != 1 || len(versions) < worthOrdering {
		return false
	}
	kind := m.shape.Columns[m.key[0]].Type.Kind
	return kind == change.Int32 || kind == change.Int64
}

func (m *merger) keyWord(version int32) int64 {
	at := m.versions[version].field(m.key[0])
	return (*at.rows)[m.key[0]].Words[at.row]
}

// inKeyOrder sorts versions, so that each finds the index's and the table's pages where the last left them.
func (m *merger) inKeyOrder(versions []int32) []int32 {
	if !m.isOrdered(versions) {
		return versions
	}
	keyed := make([][2]int64, len(versions))
	for i, version := range versions {
		keyed[i] = [2]int64{m.keyWord(version), int64(version)}
	}
	slices.SortFunc(keyed, func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for i, pair := range keyed {
		versions[i] = int32(pair[1])
	}
	return versions
}

// withinTable leaves out the sorted versions whose keys lie above all that the table has, as those of most inserts do.
func (m *merger) withinTable(ctx context.Context, versions []int32) ([]int32, error) {
	if !m.isOrdered(versions) {
		return versions, nil
	}
	greatest, err := m.word(ctx, "SELECT max(%s) FROM %s", m.list("", m.pick(m.key)), m.table(m.relation))
	return versions[:sort.Search(len(versions), func(i int) bool { return m.keyWord(versions[i]) > greatest })], err
}

package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Compare returns how the target's copies of the source's tables differ from
// them. What only the target has, it may keep: dropped tables and columns.
func Compare(source, target Database, skip func(table string) bool) error {
	originals, err := source.Describe()
	if err != nil {
		return err
	}
	replicas, err := target.Describe()
	if err != nil {
		return err
	}
	var (
		left, right []Table
		differences []error
	)
	for _, original := range originals {
		if skip != nil && skip(original.Name) {
			continue
		}
		if replica, err := counterpart(original, replicas); err != nil {
			differences = append(differences, err)
		} else {
			left, right = append(left, original), append(right, replica)
		}
	}
	want, err := readRows(source, left)
	if err != nil {
		return err
	}
	got, err := readRows(target, right)
	if err != nil {
		return err
	}
	for i, table := range left {
		if !maps.Equal(want[i], got[i]) {
			differences = append(differences, difference(table, want[i], got[i]))
		}
	}
	return errors.Join(differences...)
}

// counterpart returns a table's replica, with the original's columns in their order.
func counterpart(original Table, replicas []Table) (Table, error) {
	i := slices.IndexFunc(replicas, func(t Table) bool { return t.Name == original.Name })
	if i < 0 {
		return Table{}, fmt.Errorf("the replica lacks table %s", original.Name)
	}
	replica := replicas[i]
	replica.Columns = nil
	for _, wanted := range original.Columns {
		j := slices.IndexFunc(replicas[i].Columns, func(c Column) bool { return c.Name == wanted.Name })
		if j < 0 {
			return Table{}, fmt.Errorf("the replica of %s lacks column %s", original.Name, wanted.Name)
		}
		column := replicas[i].Columns[j]
		if wanted.Form == Decimal && column.Form == Exact { // too wide for the target's decimals
			column.Form = Decimal
		}
		replica.Columns = append(replica.Columns, column)
	}
	return replica, nil
}

// difference shows the first few rows that only one side has. Of two that start
// alike, it shows only the fields that differ.
func difference(table Table, want, got multiset) error {
	const shown = 4
	missing, extra := surplus(want, got), surplus(got, want)
	text := fmt.Sprintf("the replica of %s lacks %d rows, and has %d that the source has not", table.Name, len(missing), len(extra))
	for i := range min(shown, max(len(missing), len(extra))) {
		if i < len(missing) && i < len(extra) && missing[i][0] == extra[i][0] {
			for c, column := range table.Columns {
				if missing[i][c] != extra[i][c] {
					text += fmt.Sprintf("\n  row %.40s: %s is %.80s, want %.80s", missing[i][0], column.Name, extra[i][c], missing[i][c])
				}
			}
			continue
		}
		if i < len(missing) {
			text += fmt.Sprintf("\n  lacks %.40s", missing[i])
		}
		if i < len(extra) {
			text += fmt.Sprintf("\n  has   %.40s", extra[i])
		}
	}
	return errors.New(text)
}

func surplus(a, b multiset) (rows [][]string) {
	for _, row := range slices.Sorted(maps.Keys(a)) {
		for range a[row] - b[row] {
			rows = append(rows, strings.Split(strings.TrimSuffix(row, "\n"), "\n"))
		}
	}
	return rows
}

package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
)

// What comes and goes between two looks at the catalog leaves no trace in a
// stamp. The checks here find its traces in the log.

// checkPartition takes a change that the log gives to the root of the partition
// that holds the row. A partition that has gone again took its rows with it;
// and if it is now a table of its own, that table has missed the change.
func (d *decoder) checkPartition(ctx context.Context, root, partition *relation) error {
	if d.resolve(partition); partition.wanted {
		if err := d.interject(ctx, change.Doubt{Table: partition.name, Order: d.tx.Order, Reason: "it was a partition for a while"}); err != nil {
			return err
		}
	}
	if !root.wanted || !root.isPartitioned() || root.table.stamp.hasPartition(partition.oid) {
		return nil
	}
	var attached bool
	if err := d.log.db.row(ctx, "SELECT EXISTS (SELECT FROM pg_partition_ancestors($1::oid) WHERE relid = $2::oid)", []any{partition.oid, root.oid}, &attached); err != nil {
		return err
	}
	if attached {
		return d.interject(ctx, change.Altered{})
	}
	return d.interject(ctx, change.Doubt{Table: root.name, Order: d.tx.Order, Reason: "a partition was detached or dropped"})
}

// checkLabels finds an enum's label that was added, used and then renamed.
func (d *decoder) checkLabels(ctx context.Context, r *relation, batch *change.Batch) error {
	for column, enum := range r.enums {
		var isNew, isGone bool
		db, values := d.log.db, &batch.After[column]
		err := db.with(func(conn *pgx.Conn) (err error) {
			if isNew = !areLabels(values, db.labelsOf(enum)); isNew {
				err = db.loadTypes(ctx, conn, []uint32{enum})
				isGone = !areLabels(values, db.labelsOf(enum))
			}
			return err
		})
		switch {
		case err != nil:
		case isGone:
			last := batch.Changes[batch.Len()-1].Tx.Order
			err = d.emit(change.Doubt{Table: batch.Table, Order: last, Reason: "a label in column " + r.columns[column].Name + " was renamed"})
		case isNew:
			err = d.emit(change.Altered{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func areLabels(values *change.Vector, labels []string) bool {
	for row, state := range values.States {
		if state != change.Value {
			continue
		}
		if _, found := slices.BinarySearch(labels, string(values.Bytes(row))); !found {
			return false
		}
	}
	return true
}

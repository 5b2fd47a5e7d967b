package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
)

// sighting is a partition, or a label of an enum, that the log has used and its
// table's stamp does not have. What comes and goes between two looks at the
// catalog leaves no trace in any stamp. So the decoder watches it, across runs
// too, until a stamp has it or it is gone.
type sighting struct {
	Table     uint32 `json:"table"`
	Partition uint32 `json:"partition,omitempty"`
	Column    string `json:"column,omitempty"`
	Mark      string `json:"mark,omitempty"`
}

func (s sighting) isIn(table *stamp) bool {
	if s.Partition != 0 {
		return table.hasPartition(s.Partition)
	}
	c := table.column(s.Column)
	return c != nil && slices.Contains(c.Marks, s.Mark)
}

func (d *decoder) watch(r *relation, s sighting) {
	if s.Table = r.oid; r.table != nil && !s.isIn(r.table.stamp) && !slices.Contains(d.sightings, s) {
		d.sightings = append(d.sightings, s)
	}
}

// checkSightings runs before each Commit, whose checkpoint keeps those still open.
func (d *decoder) checkSightings(ctx context.Context) error {
	if len(d.sightings) == 0 {
		return nil
	}
	captured, names := *d.log.captured.Load(), map[change.Name]bool{}
	unconfirmed := slices.DeleteFunc(d.sightings, func(s sighting) bool { return captured[s.Table] == nil || s.isIn(captured[s.Table].stamp) })
	if d.sightings = nil; len(unconfirmed) == 0 {
		return nil
	}
	for _, s := range unconfirmed {
		names[captured[s.Table].Name] = true
	}
	tables, err := d.log.db.Discover(ctx, func(name change.Name) bool { return names[name] })
	if err != nil {
		return err
	}
	stamps := map[uint32]*stamp{}
	for _, t := range tables {
		stamps[oidOf(t)] = stampOf(t)
	}
	for _, s := range unconfirmed {
		var reason string
		switch now := stamps[s.Table]; {
		case now == nil || s.isIn(now): // a table that was renamed may be renamed back
			d.sightings = append(d.sightings, s)
		case s.Partition != 0:
			reason = "a partition was detached or dropped"
		case now.column(s.Column) != nil:
			reason = renamedLabel(s.Column)
		}
		if reason != "" {
			if err := d.emit(change.Doubt{Table: captured[s.Table].Name, Order: d.latest, Reason: reason}); err != nil {
				return err
			}
		}
	}
	if len(d.sightings) == 0 {
		return nil
	}
	return d.emit(change.Altered{})
}

func renamedLabel(column string) string { return "a label in column " + column + " was renamed" }

// checkPartition takes a change that the log gives to the root of the partition
// that holds the row. If that is now a table of its own, it has missed the change.
func (d *decoder) checkPartition(ctx context.Context, root, partition *relation) error {
	if root.wanted {
		d.watch(root, sighting{Partition: partition.oid})
	}
	if d.resolve(partition); !partition.wanted {
		return nil
	}
	return d.interject(ctx, change.Doubt{Table: partition.name, Order: d.latest, Reason: "it was a partition for a while"})
}

// checkLabels finds a label that was added, used and then renamed.
func (d *decoder) checkLabels(ctx context.Context, r *relation, batch *change.Batch) error {
	for column, oid := range r.enums {
		var enum *pgType
		db, name, values := d.log.db, r.columns[column].Name, &batch.After[column]
		err := db.with(func(conn *pgx.Conn) (err error) {
			if !areLabels(values, db.labelsOf(oid)) {
				err = db.loadTypes(ctx, conn, []uint32{oid})
			}
			enum = db.types[oid]
			return err
		})
		if err == nil && !areLabels(values, enum.labels) {
			err = d.emit(change.Doubt{Table: batch.Table, Order: batch.Changes[batch.Len()-1].Tx.Order, Reason: renamedLabel(name)})
		}
		if err != nil {
			return err
		}
		for _, mark := range enum.marks {
			d.watch(r, sighting{Column: name, Mark: mark})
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

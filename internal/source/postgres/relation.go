package postgres

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/millrace/millrace/internal/change"
)

// relation is a table as the log last described it.
type relation struct {
	oid     uint32
	logged  change.Name
	columns []change.Column
	// identity is as in change.Batch; inImage says the same by position.
	identity []string
	inImage  []bool
	isMoney  []bool
	// decoders read its binary values, unless a column needsText.
	decoders  []fieldDecoder
	needsText bool
	// enums has the type of each column that is an enum, by position.
	enums map[int]uint32

	// name, wanted and table follow from the captured tables as of resolvedBy.
	name       change.Name
	wanted     bool
	table      *candidate
	resolvedBy *map[uint32]*candidate

	batch *change.Batch
	// expected is the size of the last batch, as a guess at the next.
	expected  []change.Sizes
	generator *generator
}

// resolve names a relation by its OID: the log has the name of the time, and a
// table may have been renamed and renamed back. Changes from before a rename
// still belong to the replica that the table had then.
func (d *decoder) resolve(r *relation) {
	captured := d.log.captured.Load()
	if r.resolvedBy == captured {
		return
	}
	r.resolvedBy, r.table, r.name = captured, (*captured)[r.oid], r.logged
	if r.table != nil && r.table.Name == r.logged {
		r.wanted = d.request.Wants(r.name)
		return
	}
	former, isKnown := d.request.Replaced[strconv.FormatUint(uint64(r.oid), 10)]
	if i := slices.IndexFunc(d.request.Known, func(t change.Table) bool { return oidOf(t) == r.oid }); i >= 0 && !isKnown {
		former, isKnown = d.request.Known[i].Name, true
	}
	if isKnown && (r.table == nil || former == r.logged && d.request.Wants(former)) {
		r.name = former
	} else if r.table != nil {
		r.name = r.table.Name
	}
	r.wanted = (r.table != nil || isKnown) && d.request.Wants(r.name)
}

// describe takes a Relation message.
func (d *decoder) describe(ctx context.Context, m *pglogrepl.RelationMessage) error {
	r := &relation{oid: m.RelationID, logged: change.Name{Schema: m.Namespace, Table: m.RelationName}, enums: map[int]uint32{}}
	d.resolve(r)
	if err := d.log.db.describeLogged(ctx, r, m); err != nil {
		return err
	}
	if r.wanted && r.table != nil && !slices.EqualFunc(r.columns, r.table.Columns, func(a, b change.Column) bool { return a.Name == b.Name && a.Type.Plain() == b.Type.Plain() }) {
		if err := d.awaitVisible(ctx); err != nil {
			return err
		}
	}
	if old := d.relations[r.oid]; old != nil && old.batch != nil {
		if err := d.flush(ctx); err != nil {
			return err
		}
	}
	d.relations[r.oid], d.described = r, r
	return nil
}

// awaitVisible lets the catalog show what the present transaction has done to it. The log has
// a commit a moment before others see it, or for as long as a synchronous standby takes.
func (d *decoder) awaitVisible(ctx context.Context) error {
	const (
		patience = 10 * time.Second // after which the table is copied again
		running  = `SELECT age($1::text::xid) <= age(pg_snapshot_xmax(s)::xid) OR EXISTS (SELECT FROM pg_snapshot_xip(s) x WHERE x::xid = $1::text::xid) FROM pg_current_snapshot() s`
	)
	for began := time.Now(); d.awaited != d.tx; time.Sleep(10 * time.Millisecond) {
		var hidden bool
		if err := d.log.db.row(ctx, running, []any{d.tx.ID}, &hidden); err != nil {
			return err
		} else if !hidden || time.Since(began) > patience {
			d.awaited = d.tx
			break
		}
	}
	return nil
}

func (r *relation) isPartitioned() bool { return r.table != nil && r.table.stamp.Kind == partitioned }

func (db *database) describeLogged(ctx context.Context, r *relation, m *pglogrepl.RelationMessage) error {
	// A root's identity says nothing of its partitions', which have the key at least.
	byKey := r.isPartitioned() && len(r.table.Key) > 0
	full := m.ReplicaIdentity == fullIdentity[0] && !byKey
	if !full {
		r.identity = []string{}
	}
	return db.with(func(conn *pgx.Conn) error {
		for _, c := range m.Columns {
			if db.types[c.DataType] == nil { // a type that is gone stays unknown, and so is text
				if err := db.loadTypes(ctx, conn, []uint32{c.DataType}); err != nil {
					return err
				}
			}
			use := db.underDomains(typeUse{c.DataType, c.TypeModifier})
			inImage := full || c.Flags&1 != 0 && (!byKey || slices.Contains(r.table.Key, c.Name))
			if inImage && !full {
				r.identity = append(r.identity, c.Name)
			}
			if len(db.labelsOf(use.oid)) > 0 {
				r.enums[len(r.columns)] = use.oid
			}
			r.columns = append(r.columns, change.Column{Name: c.Name, Type: db.plainType(use)})
			decoder, isBinary := db.decoderOf(use)
			r.decoders, r.needsText = append(r.decoders, decoder), r.needsText || !isBinary
			r.inImage, r.isMoney = append(r.inImage, inImage), append(r.isMoney, use.oid == moneyOID)
		}
		return nil
	})
}

// addChange appends an insert, update or delete to the relation's batch.
func (r *relation) addChange(kind pglogrepl.MessageType, data []byte, origin change.Origin) (err error) {
	c := change.Change{Origin: origin, Op: change.Insert, Old: change.NoImage}
	if kind != pglogrepl.MessageTypeInsert {
		c.Op = change.Update
		if len(data) > 0 && (data[0] == 'K' || data[0] == 'O') {
			c.Old = int32(r.batch.Before.Len())
			if data, err = r.addTuple(r.batch.Before, data[1:], true); err != nil {
				return err
			}
		}
	}
	switch {
	case kind == pglogrepl.MessageTypeDelete && c.Old != change.NoImage:
		c.Op = change.Delete
		r.batch.After.AddState(change.Unchanged)
	case kind != pglogrepl.MessageTypeDelete && len(data) > 0 && data[0] == 'N':
		if data, err = r.addTuple(r.batch.After, data[1:], false); err != nil {
			return err
		}
	default:
		return errMalformed
	}
	if len(data) > 0 {
		return errMalformed
	}
	r.batch.Changes = append(r.batch.Changes, c)
	return nil
}

// addTuple appends one row and returns what follows it. In an old image, the
// NULLs outside the identity mean nothing.
func (r *relation) addTuple(rows change.Rows, data []byte, old bool) ([]byte, error) {
	if len(data) < 2 || int(be.Uint16(data)) != len(rows) {
		return nil, errMalformed
	}
	data = data[2:]
	for i := range rows {
		if len(data) == 0 {
			return nil, errMalformed
		}
		kind := data[0]
		var field []byte
		if data = data[1:]; kind == pglogrepl.TupleDataTypeText || kind == pglogrepl.TupleDataTypeBinary {
			if len(data) < 4 || int(be.Uint32(data)) > len(data)-4 {
				return nil, errMalformed
			}
			end := 4 + int(be.Uint32(data))
			field, data = data[4:end], data[end:]
		}
		switch v := &rows[i]; {
		case kind == pglogrepl.TupleDataTypeToast || old && !r.inImage[i]:
			v.AddState(change.Unchanged)
		case kind == pglogrepl.TupleDataTypeNull:
			v.AddState(change.Null)
		case kind == pglogrepl.TupleDataTypeBinary && r.decoders[i].takes(len(field)):
			r.decoders[i].add(v, field)
		case kind != pglogrepl.TupleDataTypeText:
			return nil, errMalformed
		case r.isMoney[i]:
			addMoney(v, field)
		default:
			v.AddText(field)
		}
	}
	return data, nil
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// batchBytes is how much of the log is gathered before it is passed on.
const batchBytes = 1 << 20

// decoder turns pgoutput's messages into the items of a stream.
type decoder struct {
	log     *log
	request source.Request
	emit    func(change.Item) error

	binary    bool
	relations map[uint32]*relation
	// described is the last relation described since the last change.
	described *relation
	sightings []sighting
	// filling has the relations with a batch under way, of this many bytes.
	filling []*relation
	bytes   int

	// tx is the open transaction, which has had seq changes.
	tx  *change.Tx
	seq uint64
	// met counts its changes and truncates, wanted or not.
	met uint64
	// repeating says that the server will begin it again, and repeated how many of those it is yet to send twice.
	repeating bool
	repeated  uint64
	// awaited is the last transaction that awaitVisible has seen to.
	awaited *change.Tx
	// latest is the order of the last transaction begun.
	latest change.Order
	// position and time are where the last whole transaction ended.
	position pglogrepl.LSN
	time     time.Time
	// undelivered says that no Commit has told the position yet, and overdue
	// that one should as soon as the open transaction ends.
	undelivered, overdue bool
}

func newDecoder(l *log, request source.Request, from checkpoint, emit func(change.Item) error) *decoder {
	return &decoder{
		log: l, request: request, emit: emit, relations: map[uint32]*relation{},
		position: from.LSN, latest: l.order(from.LSN), sightings: from.Sightings,
	}
}

// repeatAsText prepares for a stream that starts again with the open transaction.
func (d *decoder) repeatAsText() {
	d.binary, d.described = false, nil
	if d.tx != nil {
		d.repeating, d.repeated = true, d.met
	}
}

func (d *decoder) decode(ctx context.Context, offset uint64, data []byte) error {
	kind := pglogrepl.MessageType(data[0])
	if (kind == pglogrepl.MessageTypeBegin) != (d.tx == nil || d.repeating) {
		return fmt.Errorf("the log has a message %q out of place", data[0])
	}
	switch kind {
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete, pglogrepl.MessageTypeTruncate:
		if d.repeated > 0 {
			d.repeated, d.described = d.repeated-1, nil
			return nil
		}
		if d.met++; kind == pglogrepl.MessageTypeTruncate {
			return d.truncate(ctx, offset, data)
		}
		return d.change(ctx, offset, data)
	case pglogrepl.MessageTypeType, pglogrepl.MessageTypeOrigin:
		return nil // types are read from the catalog, and origins make no difference
	default:
	}
	message, err := parse(data)
	if err != nil {
		return fmt.Errorf("the log has an unreadable message %q: %w", data[0], err)
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		if d.repeating {
			if d.repeating = false; d.log.order(m.FinalLSN) != d.tx.Order {
				return fault.Transient(errors.New("the server did not repeat the transaction that was being read"))
			}
			return nil
		}
		if order := d.log.order(m.FinalLSN); d.request.Until == "" || order < d.request.Until {
			d.tx, d.seq, d.met = &change.Tx{Order: order, Time: m.CommitTime.UTC(), ID: strconv.FormatUint(uint64(m.Xid), 10)}, 0, 0
			d.latest = order
			return nil
		}
		return d.reach(ctx, m.FinalLSN, m.CommitTime)
	case *pglogrepl.CommitMessage:
		d.tx = nil
		return d.reach(ctx, m.TransactionEndLSN, m.CommitTime)
	case *pglogrepl.RelationMessage:
		return d.describe(ctx, m)
	}
	return errMalformed
}

// parse reads the rare messages. The library trusts them to be whole.
func parse(data []byte) (message pglogrepl.Message, err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	switch pglogrepl.MessageType(data[0]) {
	case pglogrepl.MessageTypeBegin, pglogrepl.MessageTypeCommit, pglogrepl.MessageTypeRelation:
		return pglogrepl.Parse(data)
	default:
		return nil, errors.New("this version of Millrace does not know its kind")
	}
}

// reach notes that every commit before a position has been decoded.
func (d *decoder) reach(ctx context.Context, position pglogrepl.LSN, at time.Time) error {
	d.undelivered = d.undelivered || position > d.position
	d.position, d.time = position, at
	arrived := d.request.Until != "" && d.log.order(position) >= d.request.Until
	if !arrived && !d.overdue && d.bytes < batchBytes/2 {
		return nil
	}
	if err := d.deliver(ctx); err != nil || !arrived {
		return err
	}
	return errArrived
}

func (d *decoder) deliverSoon(ctx context.Context) error {
	if d.tx == nil && d.undelivered {
		return d.deliver(ctx)
	}
	d.overdue = d.undelivered
	return nil
}

func (d *decoder) deliver(ctx context.Context) error {
	if err := d.flush(ctx); err != nil {
		return err
	}
	if err := d.checkSightings(ctx); err != nil {
		return err
	}
	d.undelivered, d.overdue = false, false
	return d.emit(d.log.commitAt(d.position, d.time, d.sightings...))
}

// flush passes on the batches under way.
func (d *decoder) flush(ctx context.Context) error {
	for _, r := range d.filling {
		batch := r.batch
		r.batch, r.expected = nil, batch.After.Sizes()
		d.resolve(r)
		batch.Table = r.name
		if err := d.checkLabels(ctx, r, batch); err != nil {
			return err
		}
		item, err := d.log.addGenerated(ctx, r, batch)
		if err == nil {
			err = d.emit(item)
		}
		if err != nil {
			return err
		}
		d.overdue = true
	}
	d.filling, d.bytes = d.filling[:0], 0
	return nil
}

func (d *decoder) origin(offset uint64) change.Origin {
	d.seq++
	return change.Origin{Tx: d.tx, Seq: d.seq - 1, Offset: offset}
}

func (d *decoder) relation(oid uint32) (*relation, error) {
	r := d.relations[oid]
	if r == nil {
		return nil, fmt.Errorf("the log has a change to relation %d, which it has not described", oid)
	}
	d.resolve(r)
	return r, nil
}

func (d *decoder) change(ctx context.Context, offset uint64, data []byte) error {
	const header = 5 // the kind and the relation
	if len(data) <= header {
		return errMalformed
	}
	r, err := d.relation(be.Uint32(data[1:]))
	// Before a partition's first change, the server describes the root and then
	// the partition itself.
	if err == nil && d.described != nil && d.described != r {
		err = d.checkPartition(ctx, r, d.described)
	}
	d.described = nil
	if err != nil || !r.wanted {
		return err
	}
	if d.binary && r.needsText {
		d.met-- // it is still to be read
		return errNeedsText
	}
	if r.batch == nil {
		r.batch, d.filling = change.NewBatch(r.name, r.columns, r.identity), append(d.filling, r)
		r.batch.After.Grow(r.expected)
	}
	if err := r.addChange(pglogrepl.MessageType(data[0]), data[header:], d.origin(offset)); err != nil {
		return fmt.Errorf("decode a change to %s: %w", r.name, err)
	}
	if d.bytes += len(data); d.bytes >= batchBytes {
		return d.flush(ctx)
	}
	return nil
}

func (d *decoder) truncate(ctx context.Context, offset uint64, data []byte) error {
	const header, oidSize = 6, 4 // the kind, the count and the options
	if len(data) < header || len(data)-header != oidSize*int(be.Uint32(data[1:])) {
		return errMalformed
	}
	d.described = nil
	for oid := range slices.Chunk(data[header:], oidSize) {
		r, err := d.relation(be.Uint32(oid))
		if err == nil && r.wanted {
			err = d.interject(ctx, change.Truncate{Table: r.name, Origin: d.origin(offset)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// interject emits an item after the changes that came before it.
func (d *decoder) interject(ctx context.Context, item change.Item) error {
	if err := d.flush(ctx); err != nil {
		return err
	}
	d.overdue = true
	return d.emit(item)
}

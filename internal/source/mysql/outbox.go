package mysql

import (
	"slices"

	"github.com/millrace/millrace/internal/change"
)

// outboxBytes is how much of the log may wait in batches.
const outboxBytes = 4 << 20

// outbox gathers changes into a batch for each table, and keeps each table's
// items in order.
type outbox struct {
	emit    func(change.Item) error
	batches map[change.Name]*change.Batch
	size    int
	// doubts has the tables doubted since the last commit. Of further doubts
	// only the last matters, and it waits here.
	doubts map[change.Name]*change.Doubt
	// losses has the lossy doubts sent so far, since each must be heard once.
	losses  map[change.Doubt]bool
	altered bool
}

func newOutbox(emit func(change.Item) error) outbox {
	return outbox{emit: emit, batches: map[change.Name]*change.Batch{}, doubts: map[change.Name]*change.Doubt{}, losses: map[change.Doubt]bool{}}
}

// batch returns the one to which changes of this shape are added.
func (o *outbox) batch(table change.Name, columns []change.Column, identity []string) (*change.Batch, error) {
	if b := o.batches[table]; b != nil && &b.Columns[0] == &columns[0] && slices.Equal(b.Identity, identity) {
		return b, nil
	}
	err := o.flush(table)
	o.batches[table] = change.NewBatch(table, columns, identity)
	return o.batches[table], err
}

// grew notes how much was added to the batches.
func (o *outbox) grew(size int) error {
	if o.size += size; o.size < outboxBytes {
		return nil
	}
	return o.flushAll()
}

func (o *outbox) flush(table change.Name) error {
	b := o.batches[table]
	if delete(o.batches, table); b == nil || b.Len() == 0 {
		return nil
	}
	return o.emit(b)
}

func (o *outbox) flushAll() error {
	o.size = 0
	for table := range o.batches {
		if err := o.flush(table); err != nil {
			return err
		}
	}
	return nil
}

// send emits an item of a table after its changes so far.
func (o *outbox) send(table change.Name, item change.Item) error {
	if err := o.flush(table); err != nil {
		return err
	}
	return o.emit(item)
}

func (o *outbox) doubt(d change.Doubt) error {
	loss := change.Doubt{Table: d.Table, Reason: d.Reason}
	if d.Lossy && !o.losses[loss] {
		o.losses[loss] = true
	} else if _, doubted := o.doubts[d.Table]; doubted {
		o.doubts[d.Table] = &d
		return nil
	}
	o.doubts[d.Table] = nil
	return o.send(d.Table, d)
}

func (o *outbox) commit(c change.Commit) error {
	if err := o.flushAll(); err != nil {
		return err
	}
	var items []change.Item
	for _, d := range o.doubts {
		if d != nil {
			items = append(items, *d)
		}
	}
	if o.altered {
		items = append(items, change.Altered{})
	}
	clear(o.doubts)
	o.altered = false
	for _, item := range append(items, c) {
		if err := o.emit(item); err != nil {
			return err
		}
	}
	return nil
}

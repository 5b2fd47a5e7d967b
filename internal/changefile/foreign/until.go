package foreign

import (
	"bytes"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/source"
)

// limit leaves out all that was committed after a time, and with skips all before the last snapshot.
func (p *plan) limit(until time.Time, skips bool) error {
	if p.end, p.last = p.changes.End(), len(p.snapshots); !until.IsZero() {
		if err := p.endAt(until); err != nil {
			return err
		}
	}
	for ; skips && p.next < p.last; p.next++ {
		s := p.snapshots[p.next]
		if _, err := p.advance(s.pieces[0].slot, ""); err != nil || p.next == p.last-1 {
			return err
		}
		p.at.passSnapshot(s, p.shapes)
	}
	return nil
}

func (p *plan) endAt(until time.Time) error {
	if len(p.shapes) > 0 && p.latest == 0 {
		return refusef("its records have neither source_ts_ms nor ts_ms, so nothing tells what it held at a time; load it without --until")
	}
	if err := p.endChangesAt(until.UnixMicro()); err != nil {
		return err
	}
	for p.last = p.next; p.last < len(p.snapshots); p.last++ {
		if first := p.snapshots[p.last].pieces[0]; first.slot > p.end || first.time > until.UnixMicro() {
			p.end = min(p.end, first.slot)
			break
		}
	}
	if p.anew && p.last == 0 && p.end == 0 && len(p.shapes) > 0 {
		return refusal{fmt.Errorf("%w: its first event in %s is from after %s", source.ErrTooEarly, p.lake.Folder, until.UTC().Format(time.RFC3339Nano))}
	}
	return nil
}

// endChangesAt ends before the first transaction with a later change. One that
// floats says nothing of those which sort after it, so it is only passed over.
func (p *plan) endChangesAt(until int64) error {
	var last event
	all, begun := p.end, p.offset
	return p.timeline.scan(p.offset, all, func(e *event, offset int64) bool {
		// MySQL and Oracle give each change its statement's time. PostgreSQL gives the commit's.
		s := p.shapes[e.shape]
		if s.connector == postgres || !e.commitsWith(&last) || !bytes.Equal(e.tx, last.tx) {
			begun, last.transaction, last.tx = offset, e.transaction, append(last.tx[:0], e.tx...)
		}
		if e.time > until {
			p.end = min(p.end, begun)
			return e.floats(s)
		}
		if p.end < all {
			p.end, p.at.Gap = all, until
		}
		return true
	})
}

// scan leaves out the changes that were passed over.
func (p *plan) scan(from, to int64, visit func(e *event, offset int64) bool) error {
	return p.timeline.scan(from, to, func(e *event, offset int64) bool {
		return p.at.Gap != 0 && e.time > p.at.Gap || visit(e, offset)
	})
}

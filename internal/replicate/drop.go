package replicate

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// Drop removes what the sync keeps in the source, and its checkpoint; the
// replica's tables stay. Unless confirmed, it only names what it would remove.
func (s *Sync) Drop(ctx context.Context, confirmed bool) ([]string, error) {
	e, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	if e.state.ID == "" {
		return nil, nil
	}
	var writer sink.Writer
	if confirmed {
		if writer, e.state, err = e.sink.Open(ctx, s.SyncName()); errors.Is(err, sink.ErrBusy) {
			return nil, fmt.Errorf("%w; stop it first", err)
		} else if err != nil {
			return nil, err
		}
		defer writer.Close()
	}
	var removed []string
	if log := e.openLog(); log != nil {
		// The source first: without the id in the sink, its objects are orphans.
		if removed, err = dropLog(ctx, log, confirmed); err != nil {
			return nil, err
		}
	}
	removed = append(removed, fmt.Sprintf("the checkpoint of sync %s in %s", s.SyncName(), s.To))
	if confirmed {
		err = writer.Forget(ctx)
	}
	return removed, err
}

// DropSlot is Drop for a sync whose replica is gone, by the name of its slot.
func (s *Sync) DropSlot(ctx context.Context, slot string, confirmed bool) ([]string, error) {
	e := &ends{Sync: s}
	defer e.close()
	if err := e.openSource(ctx); err != nil {
		return nil, err
	}
	sweeper, ok := e.source.(source.Sweeper)
	if !ok {
		return nil, fault.Usagef("a %s source has no slots", s.From.Scheme)
	}
	reader, err := sweeper.ReaderOf(ctx, slot)
	if err != nil {
		return nil, err
	}
	return dropLog(ctx, sweeper.Log(reader), confirmed)
}

func dropLog(ctx context.Context, log source.Log, confirmed bool) ([]string, error) {
	defer log.Close()
	objects, err := log.Objects(ctx)
	if err == nil && confirmed {
		err = log.Drop(ctx)
	}
	return objects, err
}

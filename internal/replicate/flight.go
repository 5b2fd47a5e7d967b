package replicate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/checksum"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// maxInFlight bounds the memory for keys in flight, at 8 bytes each.
const maxInFlight = 20_000_000

// flight is what the log holds for a table beyond the replica's checkpoint.
type flight struct {
	// streaming says that the log will bring the table up to date.
	streaming bool
	// keys has the hashes of the keys with changes under way, sorted.
	keys []uint64
	// whole says why all of the table is in flight, if it is.
	whole string
}

func (f *flight) has(key checksum.Hash) bool {
	_, found := slices.BinarySearch(f.keys, key.Hi)
	return found
}

// fork returns nil if no log continues the replica, and so nothing is in flight.
func (v *verifier) fork(ctx context.Context, tables []change.Table) (source.Log, map[change.Name]source.Coverage, error) {
	if !v.usesLog() || v.state.Checkpoint == "" {
		return nil, nil, nil
	}
	log := v.openLog()
	defer log.Close()
	backlog, err := log.Backlog(ctx, v.state.Checkpoint)
	forker, forks := log.(source.Forker)
	switch {
	case errors.Is(err, source.ErrOtherServer):
		v.notice("%v", adviseOnOtherServer(err))
		return nil, nil, nil
	case err == nil && backlog.Gap != "":
		v.notice("%s", gapAhead(backlog))
		return nil, nil, nil
	case err != nil || !forks:
		return nil, nil, err
	}
	fork, covered, err := forker.Fork(ctx, v.state.Epoch, tables)
	if err != nil {
		return nil, nil, err
	}
	coverages := map[change.Name]source.Coverage{}
	for i, t := range tables {
		coverages[t.Name] = covered[i]
	}
	return fork, coverages, nil
}

// findInFlight reads the log from the replica's checkpoint to the snapshot.
// Only a table that the log alone will bring up to date has rows in flight:
// any other is simply wrong until it is copied.
func (v *verifier) findInFlight(ctx context.Context, fork source.Log, mark source.Mark) error {
	request := source.Request{From: v.state.Checkpoint, Until: mark.Until, Wants: func(name change.Name) bool { return v.tables[name] != nil }}
	for _, t := range v.tables {
		request.Known = append(request.Known, t.Source)
		t.streaming = t.Status == sink.Live && t.isLogged() && t.coverage.Token == t.Coverage &&
			(t.seen.Stamp == t.Source.Stamp || fork.Explain(t.Source, t.seen) == "")
	}
	total := 0
	err := fork.Stream(ctx, request, func(item change.Item) error {
		switch item := item.(type) {
		case change.Truncate:
			v.tables[item.Table].unsettle("it was truncated")
		case change.Doubt:
			v.tables[item.Table].unsettle(item.Reason)
		case *change.Batch:
			if total += item.Len(); total > maxInFlight {
				return fmt.Errorf("more than %d changes are waiting in the log; run millrace sync first", maxInFlight)
			}
			v.tables[item.Table].addKeys(v.viewer, item)
		}
		return nil
	})
	for _, t := range v.tables {
		slices.Sort(t.keys)
		t.keys = slices.Compact(t.keys)
	}
	return err
}

func (t *verified) unsettle(reason string) {
	if t.streaming {
		t.whole = reason
	}
}

// addKeys notes the keys that a batch's changes come from and go to.
func (t *verified) addKeys(viewer sink.Viewer, batch *change.Batch) {
	if !t.streaming {
		return
	}
	t.conceal(batch)
	compared := &sink.Table{Source: t.seen, Shape: t.shape}
	batch = bindColumns(compared, batch).align(compared, batch)
	viewer.Blank(batch.After)
	viewer.Blank(batch.Before)
	hasher, image := checksum.Hasher{Key: t.key}, change.NewRows(t.columns)
	add := func(first change.Rows, i int, second change.Rows, j int) {
		image.Reset()
		for column := range image {
			if j == change.NoImage || first[column].States[i] != change.Unchanged {
				image[column].AddFrom(&first[column], i)
			} else {
				image[column].AddFrom(&second[column], j)
			}
		}
		key, _ := hasher.Row(image, 0)
		t.keys = append(t.keys, key.Hi)
	}
	for i, c := range batch.Changes {
		add(batch.After, i, batch.Before, int(c.Old))
		if c.Op == change.Update && c.Old != change.NoImage {
			add(batch.Before, int(c.Old), batch.After, i)
		}
	}
}

package changefile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

const (
	// summaryEvery bounds how many manifests it takes to learn the head.
	summaryEvery = 100
	// keptSchemaChanges bounds the summary.
	keptSchemaChanges = 1000
)

// head is what the manifests add up to. Its Number is zero in a lake without any.
type head struct {
	// manifest is the latest, without its tables and with all schema changes.
	manifest
	tables   map[change.Name]*table
	replicas map[change.Name]replica
	// order has the replicas' names as they came.
	order []change.Name
}

func (h *head) add(m *manifest) {
	if h.tables == nil {
		h.tables, h.replicas = map[change.Name]*table{}, map[change.Name]replica{}
	}
	for _, t := range m.Tables {
		next := *t
		if known := h.tables[t.Name]; known != nil {
			next.Layout = known.Layout
		}
		for _, s := range t.Steps {
			if s.Layout != nil {
				next.Layout = s.Layout
			}
		}
		next.Steps, next.Previous, next.PreviousToken = nil, 0, ""
		h.tables[t.Name] = &next
	}
	for _, r := range m.Replicas {
		if known, isKnown := h.replicas[r.Name]; !isKnown {
			h.order = append(h.order, r.Name)
		} else if r.Table == nil {
			r.Table = known.Table
		}
		h.replicas[r.Name] = r
	}
	changes := append(h.SchemaChanges, m.SchemaChanges...) //nolint:gocritic // it is assigned below
	h.manifest = *m
	h.Tables, h.Replicas, h.SchemaChanges = nil, nil, changes[max(0, len(changes)-keptSchemaChanges):]
}

// summary is one manifest that stands for all so far.
func (h *head) summary() *manifest {
	m := h.manifest
	m.Tables = h.sortedTables()
	for _, name := range h.order {
		m.Replicas = append(m.Replicas, h.replicas[name])
	}
	return &m
}

func (h *head) sortedTables() []*table {
	return slices.SortedFunc(maps.Values(h.tables), func(a, b *table) int { return strings.Compare(a.Name.String(), b.Name.String()) })
}

// state is the writing sync's, in records that the caller may change.
func (h *head) state() *sink.State {
	state := h.State
	state.ID = h.SyncID
	for _, name := range h.order {
		t := *h.replicas[name].Table
		t.Counts = h.replicas[name].Counts
		state.Tables = append(state.Tables, &t)
	}
	return &state
}

// advance takes in the manifests that have come. It lists them, so that a missing one is no end.
func (h *head) advance(ctx context.Context, l lake) error {
	if h.Number == 0 {
		summary, err := l.readSealed(ctx, summaryFile)
		if err == nil {
			h.add(summary)
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errDamaged) { // it only saves time
			return err
		}
	}
	var last int64
	for shard := h.Number; shard == h.Number || last/shardSize == shard/shardSize-1 && last > 0; shard += shardSize {
		names, err := l.names(ctx, shardOf(shard))
		if err != nil {
			return err
		}
		for _, name := range names {
			if number, err := strconv.ParseInt(strings.TrimSuffix(path.Base(name), ".json"), 10, 64); err == nil {
				last = max(last, number)
			}
		}
	}
	if last == 0 && h.Number > 0 { // the lake is gone, and not merely one manifest
		_, err := l.readManifest(ctx, h.Number)
		return err
	}
	for m, err := range l.manifests(ctx, h.Number, last) {
		if err != nil {
			return err
		}
		h.add(m)
	}
	return nil
}

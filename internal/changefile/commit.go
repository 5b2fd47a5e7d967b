package changefile

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
)

func randomID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

// Open implements sink.Sink.
func (s *lakeSink) Open(ctx context.Context, sync string) (sink.Writer, *sink.State, error) {
	token, release, err := s.takeLease(ctx)
	if err != nil {
		return nil, nil, classify(err)
	}
	w := &writer{lakeSink: s, token: token, endLease: release, open: map[change.Name]*openTable{}}
	if err := w.claim(ctx, sync); err != nil {
		release()
		return nil, nil, classify(err)
	}
	return w, s.head.state(), nil
}

// claim fences all earlier writers, and then removes what they have left.
func (w *writer) claim(ctx context.Context, sync string) error {
	if err := w.ProveCreate(ctx, leaseFile); err != nil {
		return err
	}
	const tries = 5 // an earlier writer's last commit may come between
	err := sink.ErrFenced
	for try := 0; try < tries && errors.Is(err, sink.ErrFenced); try++ {
		if _, err := w.Read(ctx, sync); err != nil {
			return err
		}
		m := w.nextManifest()
		m.Lake, m.SyncID, m.Sync, m.Writer = cmp.Or(m.Lake, randomID()), cmp.Or(m.SyncID, randomID()), sync, m.Number
		err = w.create(ctx, m)
	}
	if err != nil {
		return err
	}
	w.outbox = newOutbox(w.lake, w.head.Number)
	if err := w.sweep(ctx, &w.head); err != nil {
		return err
	}
	return w.tidy(ctx, []string{leaseFile, pendingFolder + "/", manifestFile(w.head.Number)})
}

func (w *writer) nextManifest() *manifest {
	h := &w.head
	return &manifest{Number: h.Number + 1, Lake: h.Lake, Writer: h.Writer, Token: w.token, Sync: h.Sync, SyncID: h.SyncID, State: h.State, Bytes: h.Bytes}
}

func (w *writer) create(ctx context.Context, m *manifest) error {
	w.inDoubt = true
	err := w.Create(ctx, manifestFile(m.Number), jsonOf(m.seal()))
	if errors.Is(err, fs.ErrExist) { // it is our own if the library has sent it twice
		var found *manifest
		if found, err = w.readManifest(ctx, m.Number); err == nil && found.Token != w.token {
			w.inDoubt, w.fenced = false, true
			return sink.ErrFenced
		}
	}
	if err != nil {
		return err
	}
	w.inDoubt, w.fenced = false, false
	if w.head.add(m); m.Number%summaryEvery == 0 {
		w.summarize(ctx)
	}
	return nil
}

// summarize may fail: the manifests tell the same.
func (w *writer) summarize(ctx context.Context) {
	_ = w.lake.Write(ctx, summaryFile, jsonOf(w.head.summary().seal()))
}

func (w *writer) Commit(ctx context.Context, state *sink.State) error {
	return classify(w.commit(ctx, state, w.head.SyncID))
}

func (w *writer) commit(ctx context.Context, state *sink.State, id string) error {
	if err := w.flushAll(ctx); err != nil {
		return err
	}
	m := w.nextManifest()
	m.State, m.SyncID, m.SchemaChanges = *state, id, w.schemaChanges
	m.State.ID, m.State.Tables = "", nil
	w.addReplicas(m, state)
	w.addTables(m, state)
	if w.tellsNews(m) {
		if err := w.outbox.send(ctx); err != nil {
			return err
		}
		if err := w.create(ctx, m); err != nil {
			return err
		}
		w.outbox.settle(ctx, m.Number, m.paths())
	}
	clear(w.open)
	w.schemaChanges, w.oldest, w.full = nil, time.Time{}, false
	taken := w.requests
	w.requests = nil
	return inParallel(ctx, taken, w.remove)
}

// tellsNews spares the lake a manifest in which only clocks have moved.
func (w *writer) tellsNews(m *manifest) bool {
	was, is := w.head.State, m.State
	return len(m.Tables)+len(m.Replicas)+len(m.SchemaChanges) > 0 || m.SyncID != w.head.SyncID ||
		is.Checkpoint != was.Checkpoint || is.Epoch != was.Epoch || !slices.Equal(is.Selection, was.Selection)
}

func (w *writer) addReplicas(m *manifest, state *sink.State) {
	for _, t := range state.Tables {
		now, was := *t, w.head.replicas[t.Source.Name]
		now.Counts = sink.Counts{}
		if was.Table == nil || !reflect.DeepEqual(&now, was.Table) {
			m.Replicas = append(m.Replicas, replica{Name: t.Source.Name, Table: &now, Counts: t.Counts})
		} else if t.Counts != was.Counts {
			m.Replicas = append(m.Replicas, replica{Name: t.Source.Name, Counts: t.Counts})
		}
	}
}

// addTables adds those with steps, and those of which there is something new to say.
func (w *writer) addTables(m *manifest, state *sink.State) {
	replicas := map[change.Name]*sink.Table{}
	for _, t := range state.Tables {
		if t.Published {
			replicas[t.Target] = t
			if known := w.head.tables[t.Target]; known != nil && (known.Doubt != doubtOf(t, known) || known.Failed != hasFailed(t) || known.Note != noteOf(t)) {
				w.table(t)
			}
		}
	}
	for name, known := range w.head.tables {
		if replicas[name] == nil && w.open[name] == nil && known.Note != abandoned {
			w.open[name] = &openTable{table: *known}
		}
	}
	for name, open := range w.open {
		t := open.table
		if t.Layout, t.Note = nil, abandoned; replicas[name] != nil {
			open.noteDoubt(replicas[name])
			t.Steps, t.Doubt, t.Failed, t.Note = open.Steps, open.Doubt, hasFailed(replicas[name]), noteOf(replicas[name])
		}
		if len(t.Steps) > 0 {
			t.Previous, t.PreviousToken, t.Last, t.LastToken = t.Last, t.LastToken, m.Number, m.Token
		}
		for i, s := range t.Steps {
			if s.Kind == doubtStep {
				t.Steps[i].Since = w.head.State.AsOf
			}
			if s.Kind == copyStep {
				t.Steps[i].Partial, t.Steps[i].PreviousCopy = replicas[name] != nil && replicas[name].Partial, t.LastCopy
				t.FirstCopy, t.LastCopy = cmp.Or(t.FirstCopy, m.Number), m.Number
			}
			for _, f := range s.Files {
				m.Bytes += f.Size
			}
		}
		m.Tables = append(m.Tables, &t)
	}
	slices.SortFunc(m.Tables, func(a, b *table) int { return cmp.Compare(a.Folder, b.Folder) })
}

const abandoned = "its change files now go by another name"

func hasFailed(t *sink.Table) bool { return t.Status == sink.Stale && t.FailedAt.After(t.CopiedAt) }

// doubtOf keeps a doubt until the next copy. A table that is gone from the source has none, since it changes no more.
func doubtOf(t *sink.Table, known *table) string {
	switch {
	case t.Status == sink.Live, t.Status == sink.Dropped && t.Coverage != "":
		return known.Doubt
	case t.Status == sink.Dropped:
		return noteOf(t)
	}
	return cmp.Or(t.Message, "it is being copied again")
}

func noteOf(t *sink.Table) string {
	if t.Status == sink.Dropped {
		return "in the sync that writes its files: " + t.Message
	}
	return ""
}

// Forget leaves the files, and the records by which a later sync goes on with them.
func (w *writer) Forget(ctx context.Context) error {
	state := w.head.state()
	for _, t := range state.Tables {
		t.Status, t.Message, t.Coverage = sink.Dropped, "the sync was dropped", ""
	}
	return classify(w.commit(ctx, &sink.State{Epoch: state.Epoch, AsOf: state.AsOf, Tables: state.Tables}, ""))
}

// Close leaves the files of a commit whose outcome is unknown, for the next writer to judge.
func (w *writer) Close() (err error) {
	if !w.inDoubt {
		ctx, cancel := farewell(context.Background())
		defer cancel()
		if err = w.outbox.abandon(ctx, w.head.Number); !w.fenced {
			w.summarize(ctx)
		}
	}
	w.endLease()
	return err
}

func classify(err error) error {
	if errors.Is(err, syscall.ENOSPC) && !errors.Is(err, sink.ErrFull) {
		return fmt.Errorf("%w: %w; free some space", sink.ErrFull, err)
	}
	return err
}

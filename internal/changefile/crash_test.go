package changefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// failing is a bucket in memory that goes away at one of its writes.
type failing struct {
	cloud.Refusing
	sync.Mutex
	files map[string][]byte
	// left counts down the writes; the one that takes it to zero fails, and with lands set still takes effect.
	// With lasts, so does all after it, as for a process that was killed.
	left         int
	lands, lasts bool
}

var errOutage = fault.Transient(errors.New("outage"))

func (f *failing) Hold() (cloud.Files, func()) { return f, func() {} }

func (f *failing) change(work func() error) error {
	f.Lock()
	defer f.Unlock()
	switch f.left--; {
	case f.left == 0 && f.lands:
		_ = work()
	case f.left > 0 || f.left < 0 && !f.lasts:
		return work()
	}
	return errOutage
}

func (f *failing) put(name string, fill func(io.Writer) error, replace bool) error {
	return f.change(func() error {
		var contents bytes.Buffer
		if _, exists := f.files[name]; exists && !replace {
			return fs.ErrExist
		}
		err := fill(&contents)
		f.files[name] = contents.Bytes()
		return err
	})
}

func (f *failing) WriteFile(_ context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return f.put(at.Path+name, fill, true)
}

func (f *failing) CreateFile(_ context.Context, at folder.Location, name string, fill func(io.Writer) error) error {
	return f.put(at.Path+name, fill, false)
}

func (f *failing) DeleteFile(_ context.Context, at folder.Location, name string) error {
	return f.change(func() error { delete(f.files, at.Path+name); return nil })
}

func (f *failing) ReadFile(_ context.Context, at folder.Location, name string, use func(io.Reader) error) error {
	f.Lock()
	contents, exists := f.files[at.Path+name]
	f.Unlock()
	if !exists {
		return fs.ErrNotExist
	}
	return use(bytes.NewReader(contents))
}

func (f *failing) ListFiles(_ context.Context, at folder.Location, _ folder.Reach) (files []folder.File, _ error) {
	f.Lock()
	defer f.Unlock()
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		if rest, within := strings.CutPrefix(name, at.Path); within {
			files = append(files, folder.File{Path: rest})
		}
	}
	return files, nil
}

func (f *failing) connect(cloud.Credentials) cloud.Client { return f }

var (
	testLake   = endpoint.Endpoint{Settings: Settings{Path: "s3://lake/", FlushSize: 1000, From: endpoint.Endpoint{Scheme: "mysql"}}}
	testName   = change.Name{Schema: "s", Table: "t"}
	testColumn = change.Column{Name: "n", Type: change.Type{Kind: change.Int64}}
)

func openWriter(ctx context.Context, store *failing) (sink.Writer, *sink.State, error) {
	s, err := Sink(store.connect)(ctx, testLake, sink.Options{})
	if err != nil {
		return nil, nil, err
	}
	return s.Open(ctx, "test")
}

const perCommit = 20

// writeUpTo does as the engine would. Commit 0 is a copy, and each holds the next perCommit numbers, under a column more than the last.
func writeUpTo(ctx context.Context, w sink.Writer, state *sink.State, commits int) error {
	done, _ := strconv.Atoi(string(state.Checkpoint))
	if len(state.Tables) == 0 {
		state.Tables = []*sink.Table{{Source: change.Table{Name: testName}, Target: testName, Status: sink.Live}}
	}
	for t := state.Tables[0]; done < commits; done++ {
		tx := &change.Tx{Order: change.NewOrder(1, uint64(done)), Time: time.Unix(int64(done)*2000, 0)}
		column := testColumn
		column.Name += strconv.Itoa(done)
		shape := sink.Shape{Write: sink.Log, Columns: append(slices.Clone(t.Columns), sink.Column{Column: column})}
		batch := change.NewBatch(testName, slices.Repeat([]change.Column{testColumn}, len(shape.Columns)), nil)
		for i := range perCommit {
			batch.Changes = append(batch.Changes, change.Change{Origin: change.Origin{Tx: tx}, Old: change.NoImage})
			batch.After[0].AddWord(int64(done*perCommit + i))
			batch.After[1:].AddState(change.Null)
		}
		var err error
		if c := w.Copy(t, shape, tx); done > 0 {
			err = errors.Join(w.Reshape(ctx, t, shape), w.Write(ctx, t, batch))
		} else if err = c.Load(ctx, func(emit func(change.Rows) error) error { return emit(batch.After) }); err == nil {
			err = errors.Join(w.Commit(ctx, state), w.Publish(ctx, t, c))
		}
		if state.Checkpoint = change.Checkpoint(strconv.Itoa(done + 1)); err == nil {
			err = w.Commit(ctx, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, store *failing, commits int) error {
	w, state, err := openWriter(ctx, store)
	if err != nil {
		return err
	}
	defer w.Close()
	return writeUpTo(ctx, w, state, commits)
}

// requireWhole wants each number once in what a loader is given, and once in all the files that are there.
func requireWhole(t *testing.T, store *failing, commits int) {
	t.Helper()
	opened, err := Source(store.connect)(t.Context(), testLake)
	if err != nil {
		t.Fatal(err)
	}
	stretch, err := opened.(source.Recorded).Play(t.Context(), source.Playback{Tables: map[change.Name]source.Place{testName: {}}})
	if err != nil {
		t.Fatal(err)
	}
	var got []int64
	c := stretch.Chapters[0]
	for _, part := range c.Copy.Parts {
		err = errors.Join(err, part(t.Context(), func(rows change.Rows) error { got = append(got, rows[0].Words...); return nil }))
	}
	err = errors.Join(err, c.Err, c.Read(t.Context(), func(item change.Item) error {
		if batch, ok := item.(*change.Batch); ok {
			got = append(got, batch.After[0].Words...)
		}
		return nil
	}))
	if err != nil || len(got) != commits*perCommit || !slices.IsSorted(got) || len(slices.Compact(got)) != commits*perCommit {
		t.Fatalf("got %v, %v", got, err)
	}
	listed := map[string]bool{}
	for name, contents := range store.files {
		for other := range store.files {
			listed[other] = listed[other] || strings.HasPrefix(name, manifestFolder) && (name == other || bytes.Contains(contents, []byte(other)))
		}
	}
	schemas := 0
	for name, isListed := range listed {
		if isSchema(name) {
			schemas++
		} else if !isListed && name != summaryFile {
			t.Errorf("%s is left over", name)
		}
	}
	if schemas != commits {
		t.Errorf("%d versions have %d schemas", commits, schemas)
	}
}

func TestAFailureAtAnyWriteLosesAndRepeatsNothing(t *testing.T) {
	const commits = 3
	for _, kind := range []struct{ lands, lasts bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		for at, reached := 1, true; reached; at++ {
			t.Run(fmt.Sprint(kind, at), func(t *testing.T) {
				store := &failing{files: map[string][]byte{}, left: at, lands: kind.lands, lasts: kind.lasts}
				if err := run(t.Context(), store, commits); err != nil && !fault.IsTransient(err) {
					t.Fatalf("an outage gave %v", err)
				}
				reached, store.left, store.lasts = store.left <= 0, -1, false
				if err := run(t.Context(), store, commits); err != nil {
					t.Fatal(err)
				}
				requireWhole(t, store, commits)
			})
		}
	}
}

func TestAWriterThatWasTakenOverCommitsNothing(t *testing.T) {
	store := &failing{files: map[string][]byte{}, left: -1}
	first, state, err := openWriter(t.Context(), store)
	if err == nil {
		err = writeUpTo(t.Context(), first, state, 2)
	}
	if err != nil {
		t.Fatal(err)
	}
	store.Lock()
	delete(store.files, leaseFile) // as when it has stood still for too long
	store.Unlock()
	if err := run(t.Context(), store, 4); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(writeUpTo(t.Context(), first, state, 3), first.Close()); !errors.Is(err, sink.ErrFenced) {
		t.Fatalf("got %v", err)
	}
	if err := run(t.Context(), store, 4); err != nil {
		t.Fatal(err)
	}
	requireWhole(t, store, 4)
}

func TestTheHeadIsFoundPastSummariesAndShards(t *testing.T) {
	store := &failing{files: map[string][]byte{}, left: -1}
	w, state, err := openWriter(t.Context(), store)
	for i := 0; i < 2*shardSize+10 && err == nil; i++ {
		state.Checkpoint = change.Checkpoint(strconv.Itoa(i))
		err = w.Commit(t.Context(), state)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	read := func() (*sink.State, error) {
		s, _ := Sink(store.connect)(t.Context(), testLake, sink.Options{})
		return s.Read(t.Context(), "test")
	}
	for _, summary := range [][]byte{store.files[summaryFile], []byte("{")} {
		store.files[summaryFile] = summary
		if got, err := read(); err != nil || got.Checkpoint != state.Checkpoint {
			t.Fatalf("got %+v, %v", got, err)
		}
	}
	name := manifestFile(2005)
	store.files[name] = bytes.Replace(store.files[name], []byte(`"2003"`), []byte(`"2002"`), 1)
	if _, err := read(); err == nil || !strings.Contains(err.Error(), name+" is damaged") {
		t.Errorf("got %v", err)
	}
	delete(store.files, name)
	if _, err := read(); err == nil || !strings.Contains(err.Error(), name+" is missing") {
		t.Errorf("got %v", err)
	}
}

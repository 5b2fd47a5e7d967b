package changefile

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/sink"
)

// lakeSink is a lake as the target of its one sync.
type lakeSink struct {
	lake
	settings Settings
	head     head
}

// Sink opens lakes for writing. Their tables have the write mode sink.Log.
func Sink(connect Connect) sink.Opener {
	return func(_ context.Context, at endpoint.Endpoint, _ sink.Options) (sink.Sink, error) {
		l, settings, err := openLake(at, connect)
		if err != nil {
			return nil, err
		}
		return &lakeSink{lake: l, settings: settings}, nil
	}
}

func (s *lakeSink) Read(ctx context.Context, sync string) (*sink.State, error) {
	switch err := s.head.advance(ctx, s.lake); {
	case err != nil || s.head.Number == 0:
		return nil, err
	case s.head.Sync != sync && s.head.SyncID != "":
		return nil, fault.Usagef("%s holds the change files of the sync %q; choose another folder, or give this sync that name", s.Folder, s.head.Sync)
	}
	return s.head.state(), nil
}

func (s *lakeSink) Place(ctx context.Context, _ string, tables []*sink.Table, _ bool) error {
	taken := map[change.Name]bool{}
	for _, t := range tables {
		taken[t.Target] = true
	}
	for _, t := range tables {
		if t.Target.Table != "" || t.Status == sink.Dropped || t.Status == sink.Ignored {
			continue
		}
		t.Target = change.Name{Schema: cmp.Or(t.Wanted.Schema, "main"), Table: t.Wanted.Table}
		for n := 2; taken[t.Target]; n++ {
			t.Target.Table = t.Wanted.Table + "_" + strconv.Itoa(n)
		}
		taken[t.Target] = true
	}
	if s.head.Number > 0 {
		return nil
	}
	// A loader goes either by manifests or by the files, and would miss the others.
	files, err := s.List(ctx, folder.Reach{Depth: folder.Unlimited, SkipHidden: true})
	if i := slices.IndexFunc(files, func(f folder.File) bool { return strings.HasSuffix(f.Path, ".avro") }); i >= 0 {
		return fault.Usagef("%s has Avro files that no manifest lists, such as %s; choose an empty folder", s.Folder, files[i].Path)
	}
	return unlessAbsent(err)
}

func (s *lakeSink) Ask(ctx context.Context, _ string, requests []sink.Request) error {
	return s.Write(ctx, fmt.Sprintf("%s/%s.json", requestFolder, rand.Text()), jsonOf(requests))
}

func (s *lakeSink) SchemaChanges(ctx context.Context, sync string) ([]sink.SchemaChange, error) {
	_, err := s.Read(ctx, sync)
	return s.head.SchemaChanges, err
}

func (s *lakeSink) Close() error {
	s.release()
	return nil
}

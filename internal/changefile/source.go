package changefile

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// lakeSource is a lake with manifests, as a source. It is for one goroutine; what it plans is not tied to that.
type lakeSource struct {
	lake
	head head
	// traced ends each table with the columns of package origin.
	traced bool
}

var _ source.Recorded = (*lakeSource)(nil)

// Source opens lakes for loading.
func Source(connect Connect) source.Opener {
	return func(ctx context.Context, at endpoint.Endpoint) (source.Source, error) {
		l, _, err := openLake(at, connect)
		if err != nil {
			return nil, err
		}
		s := &lakeSource{lake: l}
		if err := s.head.advance(ctx, l); err != nil {
			l.release()
			return nil, err
		}
		return orUnlisted(ctx, s)
	}
}

func (s *lakeSource) Discover(ctx context.Context, want func(change.Name) bool) (tables []change.Table, _ error) {
	if err := s.head.advance(ctx, s.lake); err != nil {
		return nil, err
	}
	for _, t := range s.head.sortedTables() {
		if want(t.Name) {
			tables = append(tables, s.definition(t.Layout))
		}
	}
	return tables, nil
}

func (s *lakeSource) definition(l *record.Layout) change.Table {
	columns := record.Columns(l.Fields)
	if s.traced {
		columns = origin.Traced(columns)
	}
	return change.Table{
		Name: change.Name{Schema: l.Name.Schema, Table: l.Name.Table}, Columns: columns, Key: l.Key,
		ID: s.head.Lake, Stamp: strconv.Itoa(l.Version),
	}
}

func (*lakeSource) Check(context.Context, []change.Table) ([]source.Problem, error) { return nil, nil }

func (s *lakeSource) Snapshot(context.Context, int) (source.Snapshot, error) {
	return nil, fault.Usagef("%s holds change files, which only mode cdc reads", s.Folder)
}

func (s *lakeSource) Backlog(_ context.Context, at change.Checkpoint) (source.Backlog, error) {
	c := s.parseCheckpoint(at)
	if c.Manifest > s.head.Number {
		return source.Backlog{}, fmt.Errorf("%s is %w", s.URL(manifestFile(c.Manifest)), errMissing)
	}
	return source.Backlog{Bytes: s.head.Bytes - c.Bytes}, nil
}

func (s *lakeSource) Close() error {
	s.release()
	return nil
}

// checkpoint is the manifest as of which the tables stand, but for those whose bookmarks say otherwise. It is stored.
type checkpoint struct {
	Version  int    `json:"v"`
	Lake     string `json:"lake"`
	Manifest int64  `json:"manifest"`
	Bytes    int64  `json:"bytes"`
}

// parseCheckpoint gives the start for that of another lake. Each table's bookmark then refuses.
func (s *lakeSource) parseCheckpoint(text change.Checkpoint) checkpoint {
	var c checkpoint
	if json.Unmarshal([]byte(text), &c) != nil || c.Version != 1 || c.Lake != s.head.Lake {
		return checkpoint{Version: 1, Lake: s.head.Lake}
	}
	return c
}

func encode(plainData any) string {
	text, _ := json.Marshal(plainData)
	return string(text)
}

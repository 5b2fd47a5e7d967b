package changefile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/foreign"
	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/source"
)

// Reader is a lake of either kind as it was when it was opened. It is safe for concurrent use.
type Reader struct {
	listed *lakeSource
	// listing is nil if the lake has manifests.
	listing *foreign.Listing
}

// OpenReader refuses a folder that is not there.
func OpenReader(ctx context.Context, at endpoint.Endpoint, connect Connect) (*Reader, error) {
	l, _, err := openLake(at, connect)
	if err != nil {
		return nil, err
	}
	r := &Reader{listed: &lakeSource{lake: l, traced: true}}
	if err = r.listed.head.advance(ctx, l); err == nil && r.listed.head.Number == 0 {
		r.listing, err = r.listed.listUnlisted(ctx)
	}
	if err == nil && r.listing != nil && r.listing.Missing != nil {
		err = fmt.Errorf("there is no folder %s; correct the path", l.Folder)
	}
	if err != nil {
		l.release()
		return nil, err
	}
	return r, nil
}

// Close ends the use of its sources too.
func (r *Reader) Close() { r.listed.release() }

// Tables names them with their databases.
func (r *Reader) Tables() (names []change.Name) {
	if r.listing != nil {
		return r.listing.Tables()
	}
	for _, t := range r.listed.head.sortedTables() {
		names = append(names, t.Layout.Name)
	}
	return names
}

// Warning says which files are left out or seem to be missing, if any are.
func (r *Reader) Warning() string {
	if r.listing == nil {
		return ""
	}
	return strings.Join(r.listing.Warnings(), "\n")
}

// Traced is a source whose tables end with the columns of package origin.
type Traced interface {
	source.Recorded
	// Connector names the source of a table that Discover has given.
	Connector(change.Name) string
}

// Source plays some tables of one database, by names without it. Each source is for one goroutine.
func (r *Reader) Source(names ...change.Name) Traced {
	if r.listing == nil {
		return someTables{r.listed, names}
	}
	s := &foreign.Source{Traced: true}
	s.Use(r.listing, func(name change.Name) bool { return slices.Contains(names, name) })
	return s
}

// someTables shares a head, which it therefore never advances.
type someTables struct {
	*lakeSource
	names []change.Name
}

func (s someTables) Discover(_ context.Context, want func(change.Name) bool) (tables []change.Table, _ error) {
	for _, name := range s.names {
		if name.Database = ""; s.head.tables[name] != nil && want(name) {
			tables = append(tables, s.definition(s.head.tables[name].Layout))
		}
	}
	return tables, nil
}

func (s someTables) Connector(name change.Name) string { return s.head.tables[name].Layout.Connector }

func (someTables) Close() error { return nil }

// trace has a traced source add its columns to the batches of a file.
func (s *lakeSource) trace(opened *record.File, f file, emit func(*change.Batch) error) func(*change.Batch) error {
	if !s.traced {
		return emit
	}
	return func(b *change.Batch) error {
		b.Columns = origin.Traced(b.Columns)
		_, columns := origin.Split(b.Columns)
		after, before, key := change.NewRows(columns), change.NewRows(columns), s.Key(f.Path)
		var sequence []byte
		for _, c := range b.Changes {
			sequence = origin.AppendOwn(sequence[:0], opened.Connector, c.Origin)
			origin.Add(after, origin.OpOf(c.Op, opened.IsCopy), key, sequence, c.Tx.Time.UnixMicro())
		}
		for range b.Before.Len() {
			before.AddState(change.Unchanged)
		}
		b.After, b.Before = append(b.After, after...), append(b.Before, before...)
		return emit(b)
	}
}

// Files gives the data files or the schemas that have come since a bookmark: of a lake with manifests, the committed ones.
func (r *Reader) Files(ctx context.Context, since string, schemas bool) (found foreign.Files, _ error) {
	if r.listing != nil {
		return r.listing.Files(since, schemas), nil
	}
	h := &r.listed.head
	if schemas {
		for _, t := range h.sortedTables() {
			for version := range t.Layout.Version {
				found.Paths = append(found.Paths, fmt.Sprintf("%s/%d/%s", t.Folder, version+1, schemaFile))
			}
		}
		found.Bookmark = checksumOf([]byte(encode([]any{h.Lake, found.Paths})))
		if found.All, found.Sizes = found.Bookmark != since, make([]int64, len(found.Paths)); !found.All {
			found.Paths = nil
		}
		return found, nil
	}
	var after int64
	_, err := fmt.Sscanf(since, h.Lake+" %d", &after)
	if found.Bookmark, found.All = fmt.Sprint(h.Lake, " ", h.Number), err != nil || after > h.Number; found.All {
		after = 0
	}
	for m, err := range r.listed.manifests(ctx, after, h.Number) {
		if err != nil {
			return found, err
		}
		for _, t := range m.Tables {
			for _, s := range t.Steps {
				for _, f := range s.Files {
					found.Paths, found.Sizes = append(found.Paths, f.Path), append(found.Sizes, f.Size)
				}
			}
		}
	}
	return found, nil
}

// ReadRaw emits each record of some data files as JSON, or the text of each schema, with the file's path as origin.File has it.
func (r *Reader) ReadRaw(ctx context.Context, some foreign.Files, schemas bool, emit func(path string, document []byte) error) error {
	return r.listed.foreign().ReadRaw(ctx, some, schemas, func(path string, document []byte) error { return emit(r.listed.Key(path), document) })
}

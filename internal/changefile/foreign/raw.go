package foreign

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
)

// Files is some files of a lake, and a bookmark for all so far.
type Files struct {
	Paths []string
	// Sizes has one for each path.
	Sizes    []int64
	Bookmark string
	// All says that they are not just those since the last bookmark.
	All bool
}

// Files gives the data files or the schemas that have come since a bookmark.
func (l *Listing) Files(since string, schemas bool) Files {
	listed := l.schemas
	if !schemas {
		listed = nil
		for _, t := range l.tables {
			listed = append(listed, t.files...)
		}
	}
	var files []*file
	for _, f := range listed {
		files = append(files, &file{f.path, f.size, f.modified, f.order, digestOf(f.path)})
	}
	slices.SortStableFunc(files, byOrder)
	var at bookmark
	if json.Unmarshal([]byte(since), &at) != nil || at.Format != bookmarkFormat {
		at = bookmark{}
	}
	st := at.Ledger.compare(files)
	found := Files{All: st.unsure || at.Format == 0}
	if found.All {
		st.ledger = nil
	}
	for _, f := range files {
		if found.All || st.fresh[f] {
			found.Paths, found.Sizes = append(found.Paths, f.path), append(found.Sizes, f.size)
		}
	}
	found.Bookmark = encode(bookmark{Format: bookmarkFormat, Ledger: st.take(files, nil)})
	return found
}

// ReadRaw emits each record of some files as JSON, or with schemas the text of each file.
func (l Lake) ReadRaw(ctx context.Context, some Files, schemas bool, emit func(path string, document []byte) error) error {
	files := make([]*file, len(some.Paths))
	for i, path := range some.Paths {
		files[i] = &file{path: path, size: some.Sizes[i]}
	}
	if schemas {
		return l.readEach(ctx, files, func(i int, in io.Reader) error {
			text, err := io.ReadAll(in)
			if err == nil && !json.Valid(text) {
				err = damagef("it is no JSON")
			}
			if err != nil {
				return err
			}
			return emit(files[i].path, text)
		})
	}
	return l.readRecords(ctx, files, emit)
}

func (l Lake) readRecords(ctx context.Context, files []*file, emit func(path string, document []byte) error) error {
	parsed := schemas{}
	var document []byte
	return l.readEach(ctx, files, func(i int, in io.Reader) error {
		if whole, fetched := in.(*bytes.Reader); fetched && whole.Size() != files[i].size {
			return damagef("it has %d bytes, and was listed with %d", whole.Size(), files[i].size)
		}
		c, err := openContainer(in)
		if err != nil {
			return damage{err}
		}
		s, err := parsed.of(c)
		if err != nil {
			return err
		}
		write := jsonOf(s.root)
		return c.each(s, func(decode func(any) error) error {
			var value any
			if err := decode(&value); err != nil {
				return err
			}
			document = write(document[:0], value)
			return emit(files[i].path, document)
		})
	})
}

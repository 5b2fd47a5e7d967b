package changefile

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/foreign"
	"github.com/millrace/millrace/internal/source"
)

// eitherSource plays a lake by its manifests, or by its files while it has none.
type eitherSource struct {
	source.Recorded
	listed   *lakeSource
	unlisted foreign.Source
	// due is when the files are listed again.
	due time.Time
}

func orUnlisted(ctx context.Context, listed *lakeSource) (source.Source, error) {
	s := &eitherSource{Recorded: listed, listed: listed}
	if err := s.look(ctx); err != nil {
		listed.release()
		return nil, err
	}
	return s, nil
}

func (s *eitherSource) look(ctx context.Context) error {
	began := time.Now()
	if s.listed.head.Number > 0 || began.Before(s.due) {
		return nil
	}
	listing, err := s.listed.listUnlisted(ctx)
	if s.Recorded = s.listed; listing != nil {
		s.unlisted.Use(listing, func(change.Name) bool { return true })
		s.Recorded = &s.unlisted
	}
	// A bucket charges for listings, so a long one is followed by a longer pause.
	const long, share = 250 * time.Millisecond, 10
	if took := time.Since(began); took > long {
		s.due = time.Now().Add(share * took)
	}
	return err
}

// listUnlisted lists a lake in which no manifest was found. It gives nil if the first has come since.
func (s *lakeSource) listUnlisted(ctx context.Context) (*foreign.Listing, error) {
	listing, err := s.foreign().List(ctx)
	switch {
	case err != nil || listing.Manifests == "":
		return listing, err
	case listing.Manifests != s.String():
		return nil, fmt.Errorf("%s has a lake with manifests inside it; name that, %s", s.Folder, listing.Manifests)
	}
	if err := s.head.advance(ctx, s.lake); err != nil || s.head.Number > 0 {
		return nil, err
	}
	return nil, fmt.Errorf("%s is %w; restore it", s.URL(manifestFile(1)), errMissing)
}

func (l lake) foreign() foreign.Lake {
	return foreign.Lake{Folder: l.Folder, ReadAhead: readAhead[[]byte]}
}

func (s *eitherSource) Discover(ctx context.Context, want func(change.Name) bool) ([]change.Table, error) {
	if err := s.look(ctx); err != nil {
		return nil, err
	}
	return s.Recorded.Discover(ctx, want)
}

func (s *eitherSource) Close() error {
	_ = s.unlisted.Close() // it never fails
	return s.listed.Close()
}

package foreign

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// A stretch's timelines are held until it is played, each with some memory and two temporary files.
const (
	stretchBytes  = 64 << 20
	stretchTables = 64
	readers       = 3
)

// Source plays a lake. It is for one goroutine; what it plans is not tied to that.
type Source struct {
	// Traced ends each table with the columns of package origin.
	Traced bool

	listing *Listing
	// tables has more than one folder for a name that several databases have.
	tables      map[change.Name][]*tableFiles
	definitions map[change.Name]described
	progress    map[change.Name]*progress
}

var _ source.Recorded = (*Source)(nil)

// described is a table's definition, from the folder of a version.
type described struct {
	change.Table
	connector string
	version   int64
}

// progress is what a table has played of this listing.
type progress struct {
	// last is its last chapter, and asked what it was asked for.
	last  source.Chapter
	asked asked
	at    bookmark
	// plan is nil once it has been played.
	plan *plan
}

type asked struct {
	stop  string
	until time.Time
}

// Use makes a listing the one to play: the tables that want accepts, by names with their databases.
func (s *Source) Use(l *Listing, want func(change.Name) bool) {
	s.release()
	s.listing, s.tables, s.progress = l, map[change.Name][]*tableFiles{}, map[change.Name]*progress{}
	for _, t := range l.tables {
		if name := (change.Name{Schema: t.name.Schema, Table: t.name.Table}); want(t.name) {
			s.tables[name] = append(s.tables[name], t)
		}
	}
}

func (s *Source) release() {
	for _, p := range s.progress {
		p.release()
	}
}

func (p *progress) release() {
	if p != nil && p.plan != nil {
		p.plan.close()
		p.plan = nil
	}
}

// Close implements source.Source.
func (s *Source) Close() error {
	s.release()
	return nil
}

// Discover implements source.Source, for the listing in use.
func (s *Source) Discover(ctx context.Context, want func(change.Name) bool) (tables []change.Table, _ error) {
	names := slices.DeleteFunc(slices.SortedFunc(maps.Keys(s.tables), byName), func(name change.Name) bool { return !want(name) })
	found := make([]described, len(names))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(4 * readers)
	for i, name := range names {
		t := s.tables[name][0]
		if found[i] = s.definitions[name]; found[i].version != t.version || found[i].connector == "" {
			workers.Go(func() (err error) {
				found[i], err = s.describe(ctx, name, t)
				return err
			})
		}
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	if s.definitions == nil {
		s.definitions = map[change.Name]described{}
	}
	for i, name := range names {
		if s.definitions[name] = found[i]; found[i].Columns != nil {
			tables = append(tables, found[i].Table)
		}
	}
	return tables, nil
}

// Connector names the source of a table that Discover has given.
func (s *Source) Connector(name change.Name) string { return s.definitions[name].connector }

func byName(a, b change.Name) int { return strings.Compare(a.String(), b.String()) }

var errEnough = errors.New("one record is enough")

// unknown is the stamp and the one column of a stand-in.
const unknown = "unknown"

// IsStandIn reports whether Discover could read none of a table's files.
func IsStandIn(t change.Table) bool { return t.Stamp == unknown }

// describe reads the first record of the latest file that has one. A table whose files are all
// damaged gets a stand-in, so that Play can name one. A table without records has no columns.
func (s *Source) describe(ctx context.Context, name change.Name, t *tableFiles) (found described, _ error) {
	for _, f := range slices.Backward(append(slices.Clone(t.files), t.latest)) {
		d := newDecoder(name, s.Traced)
		err := s.listing.stream(ctx, f, func(in io.Reader) error { return d.read(in, func(*event) error { return errEnough }) })
		switch {
		case errors.Is(err, errEnough) && f == t.latest:
			return described{d.definition(d.shapes[0]), d.shapes[0].connector, t.version}, nil
		case errors.Is(err, errEnough):
			return described{d.definition(d.shapes[0]), d.shapes[0].connector, -1}, nil
		case isRefusal(s.listing.blame(f, err)):
			found.Table = d.definition(&shape{Table: change.Table{Name: name, Stamp: unknown, Columns: []change.Column{{Name: unknown}}, Key: []string{unknown}}})
		case err != nil:
			return found, err
		}
	}
	return found, nil
}

// Check implements source.Source.
func (s *Source) Check(context.Context, []change.Table) (problems []source.Problem, _ error) {
	for _, warning := range s.listing.Warnings() {
		problems = append(problems, source.Problem{Warning: true, Message: warning})
	}
	return problems, nil
}

// Snapshot implements source.Source.
func (s *Source) Snapshot(context.Context, int) (source.Snapshot, error) {
	return nil, fault.Usagef("%s holds change files, which only mode cdc reads", s.listing.Folder)
}

// checkpoint only measures the backlog: each table has all else in its bookmark. It is stored.
type checkpoint struct {
	// Newest is when the last file was modified.
	Newest int64 `json:"newest"`
}

// Backlog implements source.Recorded.
func (s *Source) Backlog(_ context.Context, at change.Checkpoint) (backlog source.Backlog, _ error) {
	var c checkpoint
	_ = json.Unmarshal([]byte(at), &c) // that of another lake is behind all of this one
	for _, t := range s.listing.tables {
		for _, f := range t.files {
			if f.modified > c.Newest {
				backlog.Bytes += f.size
			}
		}
	}
	return backlog, s.listing.Missing
}

// Play implements source.Recorded.
func (s *Source) Play(ctx context.Context, request source.Playback) (stretch source.Stretch, _ error) {
	if stretch.End.Checkpoint = request.From; s.listing.Missing != nil && !request.Follow {
		return stretch, s.listing.Missing
	}
	names := slices.SortedFunc(maps.Keys(request.Tables), byName)
	stretch.Chapters = make([]source.Chapter, len(names))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(readers)
	var busy, bytes int64
	for i, name := range names {
		place, c := request.Tables[name], &stretch.Chapters[i]
		p, t, err := s.prepare(name, place, request.Until)
		switch *c = (source.Chapter{Table: name, Bookmark: place.Bookmark, Anew: place.Bookmark == "", Err: err}); {
		case err != nil || s.listing.Missing != nil:
		case t == nil && p.plan == nil:
			*c = p.last
		case t != nil && (busy >= stretchTables || bytes >= stretchBytes):
			c.Lags = true
			delete(s.progress, name)
		default:
			busy, bytes = busy+1, bytes+t.size()
			workers.Go(func() error { return p.play(ctx, t, c) })
		}
	}
	if err := workers.Wait(); err != nil {
		return stretch, err
	}
	stretch.More = slices.ContainsFunc(stretch.Chapters, func(c source.Chapter) bool { return c.Lags })
	var seen int64
	for _, p := range s.progress {
		seen = max(seen, p.at.Seen)
	}
	if seen != 0 {
		stretch.End.Time = timeOf(seen)
	}
	if !stretch.More && len(s.listing.tables) > 0 {
		stretch.End.Checkpoint = change.Checkpoint(encode(checkpoint{s.listing.newest()}))
	}
	return stretch, nil
}

func (l *Listing) newest() (newest int64) {
	for _, t := range l.tables {
		for _, f := range t.files {
			newest = max(newest, f.modified)
		}
	}
	return newest
}

// prepare gives a task, unless the table goes on with a plan or has nothing to do.
func (s *Source) prepare(name change.Name, place source.Place, until time.Time) (*progress, *task, error) {
	p, now := s.progress[name], asked{place.StopAt, until}
	if p != nil && p.last.Bookmark == place.Bookmark && p.asked == now {
		if !p.last.Lags {
			p.release()
		}
		return p, nil, nil
	}
	p.release()
	p = &progress{asked: now, last: source.Chapter{Table: name, Bookmark: place.Bookmark}}
	t := &task{tableFiles: &tableFiles{name: name, folder: s.listing.String()}, Place: place, lake: s.listing.Lake, traced: s.Traced, until: until}
	switch folders := s.tables[name]; {
	case len(folders) > 1:
		return nil, nil, refusef("both %s and %s have its name; load each with a sync of its own, from the folder of its database", folders[0].folder, folders[1].folder)
	case len(folders) == 1:
		t.tableFiles = folders[0]
	}
	if err := t.locate(); err != nil {
		return nil, nil, err
	}
	if s.progress[name] = p; !t.isIdle() {
		return p, t, nil
	}
	p.at = t.at
	p.at.Ledger = t.take(t.files, nil)
	p.last.Bookmark, p.last.Note = encode(p.at), p.note()
	return p, nil, nil
}

func (t *task) size() (bytes int64) {
	if t != nil {
		for f := range t.fresh {
			bytes += f.size
		}
	}
	return bytes
}

// play fills in a table's next chapter. What is wrong with its files stops only this table.
func (p *progress) play(ctx context.Context, t *task, c *source.Chapter) (err error) {
	if t != nil {
		p.plan, err = t.plan(ctx)
	}
	var next source.Chapter
	if err == nil {
		next, err = p.plan.chapter(p.asked.stop)
	}
	if err != nil {
		if c.Err, p.last = err, *c; isRefusal(err) {
			p.last.Err, err = err, nil
		}
		return err
	}
	p.at = p.plan.at
	next.Note = p.note()
	p.last = source.Chapter{Table: next.Table, Bookmark: next.Bookmark, Lags: next.Lags, Note: next.Note}
	if *c = next; next.Anew {
		c.Reason = p.plan.why
	}
	return nil
}

func (p *progress) note() string {
	var notes []string
	if !p.asked.until.IsZero() {
		notes = append(notes, "as of "+p.asked.until.UTC().Format(time.RFC3339Nano))
	}
	if lost := p.at.Ledger.lost(); lost != nil {
		notes = append(notes, lost.String()+"; it keeps their rows, and cannot be built anew from before a later snapshot")
	}
	if p.at.Hollow != "" {
		notes = append(notes, p.at.Hollow+" has no records; if it was cut short after its header, restore it")
	}
	if p.at.Own {
		notes = append(notes, "its files are Millrace's but have no manifests, which alone tell of a truncate or an empty copy")
	}
	return strings.Join(slices.DeleteFunc(append(notes, p.at.Short, p.at.Note), func(note string) bool { return note == "" }), "; ")
}

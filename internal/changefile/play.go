package changefile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/source"
)

// A stretch is one transaction of the warehouse, and its plan is held in memory.
const (
	stretchBytes = 64 << 20
	stretchSteps = 50_000
)

// bookmark is where one table stands. It is stored.
type bookmark struct {
	Version int    `json:"v"`
	Lake    string `json:"lake"`
	// Last is the last manifest whose steps it has taken.
	Last  int64  `json:"last"`
	Token string `json:"token"`
	// Lags says that it stands at manifest Through, whatever the checkpoint.
	Lags    bool  `json:"lags,omitempty"`
	Through int64 `json:"through,omitempty"`
	// Steps and Changes count what it has taken of the next manifest, for a load that ended at Until.
	Steps   int       `json:"steps,omitempty"`
	Changes int64     `json:"changes,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// Unsure is a doubt that was seen only after Until, and was passed over. Ahead is one that it has stopped before.
	Unsure string `json:"unsure,omitempty"`
	Ahead  string `json:"ahead,omitempty"`
	// Latest is the time of the latest change or copy that it has.
	Latest time.Time `json:"latest,omitzero"`
}

// track plans one table's chapter.
type track struct {
	source.Chapter
	place source.Place
	table *table
	at    bookmark
	// after is the manifest after which it reads. With jumps, the next is a copy that stands for all before.
	after int64
	jumps bool
	// ended says that it takes no more steps, and moved that its bookmark holds as of after.
	ended, moved bool
	steps        []plannedStep
}

// plannedStep is a step with the changes of it that are to be played: from skip, and unless take is zero, up to take.
type plannedStep struct {
	step
	manifest   int64
	skip, take int64
}

func (s *lakeSource) Play(ctx context.Context, request source.Playback) (source.Stretch, error) {
	from, tracks := s.parseCheckpoint(request.From), map[change.Name]*track{}
	start := s.head.Number
	for name, place := range request.Tables {
		t := &track{Chapter: source.Chapter{Table: name, Bookmark: place.Bookmark}, place: place, table: s.head.tables[name]}
		if t.Err = s.locate(ctx, t, from, request.Until); t.Err != nil && !isLasting(t.Err) {
			return source.Stretch{}, t.Err
		}
		if tracks[name], t.ended = t, t.ended || t.Err != nil; !t.ended {
			start = min(start, t.after)
		}
	}
	end, err := s.gather(ctx, tracks, start, request.Until)
	if err != nil {
		return source.Stretch{}, err
	}
	stretch := source.Stretch{More: end.Number < s.head.Number}
	if end.Number >= from.Manifest || from.Manifest > s.head.Number {
		from.Manifest, from.Bytes = end.Number, end.Bytes
		stretch.End.Time = cmp.Or(end.State.AsOf, end.State.CommittedAt)
	}
	stretch.End.Checkpoint = change.Checkpoint(encode(from))
	for _, t := range tracks {
		if !stretch.More && !t.ended && !t.jumps && t.table.Last > t.at.Last {
			t.stopBehind(s.whyMissed(ctx, t, t.table.Last))
		}
		s.finish(t, end.Number, from.Manifest, request.Until)
		stretch.Chapters = append(stretch.Chapters, t.Chapter)
	}
	slices.SortFunc(stretch.Chapters, func(a, b source.Chapter) int { return cmp.Compare(a.Table.String(), b.Table.String()) })
	return stretch, nil
}

var errUnplayable = errors.New("cannot be loaded")

// isLasting tells what is wrong with the lake's contents from what is wrong with the way to them.
func isLasting(err error) bool {
	return errors.Is(err, errMissing) || errors.Is(err, errDamaged) || errors.Is(err, errUnplayable)
}

// locate finds the manifest after which a table goes on.
func (s *lakeSource) locate(ctx context.Context, t *track, from checkpoint, until time.Time) error {
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("it %w: "+format, append([]any{errUnplayable}, args...)...)
	}
	switch t.Anew = t.place.Bookmark == ""; {
	case t.table == nil:
		return refuse("%s no longer has it", s.Folder)
	case t.Anew:
	case json.Unmarshal([]byte(t.place.Bookmark), &t.at) != nil || t.at.Version != 1:
		return refuse("it was loaded from files without manifests; run millrace resync")
	case t.at.Lake != s.head.Lake:
		return refuse("%s is not the lake that it was loaded from; correct the URL, or run millrace resync to build it from this one", s.Folder)
	case !until.IsZero() && t.at.Latest.After(until):
		t.Anew = true
	case !until.IsZero() && t.at.Until.Equal(until):
		t.ended = true
		return nil
	case t.at.Lags:
		t.after = t.at.Through
	case t.place.Behind:
		t.after = t.at.Last
	case t.table.Last > t.at.Last && t.table.Last <= from.Manifest: // it has missed some
		t.after = t.at.Last
	default:
		t.after = max(t.at.Last, from.Manifest)
	}
	if !t.Anew && t.table.Last <= t.at.Last && t.table.LastToken != t.at.Token && t.at.Last <= s.head.Number {
		return s.diverged()
	}
	if t.after > s.head.Number {
		return fmt.Errorf("%s is %w, though it was loaded; restore it, or run millrace resync", s.URL(manifestFile(t.after)), errMissing)
	}
	if t.Anew {
		t.at, t.after, t.jumps = bookmark{Version: 1, Lake: s.head.Lake}, t.table.FirstCopy-1, true
	}
	if !t.place.Skips {
		return nil
	}
	latest, err := s.latestCopy(ctx, t.table, t.at.Last, until)
	if latest > t.at.Last && (t.at.Steps == 0 || latest > t.after+1) {
		t.after, t.jumps, t.at.Steps, t.at.Changes = latest-1, true, 0, 0
	}
	return err
}

func (s *lakeSource) diverged() error {
	return fmt.Errorf("it %w: %s no longer has the commits that it was loaded from, as after a restore from a backup; run millrace resync to build it anew", errUnplayable, s.Folder)
}

// whyMissed explains that a table has not taken its steps in a manifest.
func (s *lakeSource) whyMissed(ctx context.Context, t *track, number int64) error {
	if number <= t.at.Last {
		return s.diverged()
	}
	if _, err := s.readManifest(ctx, number); err != nil {
		return fmt.Errorf("%w, or run millrace resync on the sync that writes the files", err)
	}
	return fmt.Errorf("it has missed %s, and goes back to it at the next run", s.URL(manifestFile(number)))
}

// latestCopy numbers the manifest with a table's last copy up to a time, if that comes after another.
func (s *lakeSource) latestCopy(ctx context.Context, t *table, after int64, until time.Time) (int64, error) {
	number := t.LastCopy
	for number > after && !until.IsZero() {
		m, err := s.readManifest(ctx, number)
		if err != nil {
			return 0, err
		}
		copied := m.Tables[slices.IndexFunc(m.Tables, func(other *table) bool { return other.Name == t.Name })].Steps[0]
		if !copied.Time.After(until) {
			break
		}
		number = copied.PreviousCopy
	}
	return number, nil
}

// gather hands the tracks their steps, and returns the last manifest of the stretch.
func (s *lakeSource) gather(ctx context.Context, tracks map[change.Name]*track, start int64, until time.Time) (*manifest, error) {
	var end *manifest
	var bytes, steps int64
	for start < s.head.Number {
		next := s.head.Number
		for m, err := range s.manifests(ctx, start, s.head.Number) {
			if isLasting(err) { // a table that had steps in it finds that out at its next ones
				next = strand(tracks, start+1, s.head.Number, err)
				break
			} else if err != nil {
				return nil, err
			}
			// A copy is loaded before its stretch begins, and so must lead its chapter.
			if end != nil && (bytes >= stretchBytes || steps >= stretchSteps || slices.ContainsFunc(m.Tables, func(entry *table) bool {
				t := tracks[entry.Name]
				return t.wants(m, entry) && entry.Steps[0].Kind == copyStep && len(t.steps) > 0
			})) {
				return end, nil
			}
			for _, entry := range m.Tables {
				if t := tracks[entry.Name]; t.wants(m, entry) {
					size, err := s.take(ctx, t, m, entry, until)
					if err != nil {
						return nil, err
					}
					bytes, steps = bytes+size, steps+int64(len(entry.Steps))
				}
			}
			start, end = m.Number, m
		}
		start = next
	}
	return &s.head.manifest, nil
}

// strand stops the tables that were to begin in a manifest which cannot be read. It returns where the others go on.
func strand(tracks map[change.Name]*track, number, head int64, err error) (start int64) {
	start = head
	for _, t := range tracks {
		if !t.ended && t.jumps && t.after < number {
			t.Err, t.ended = err, true
		} else if !t.ended && t.at.Last != t.table.Last {
			start = min(start, max(number, t.after))
		}
	}
	return start
}

func (t *track) wants(m *manifest, entry *table) bool {
	return t != nil && !t.ended && m.Number > t.after && len(entry.Steps) > 0
}

// stopBehind leaves a table at the last manifest whose steps it has taken.
func (t *track) stopBehind(err error) {
	t.Err, t.ended, t.moved, t.after = err, true, true, t.at.Last
}

// take adds a manifest's steps to a track, and returns the size of their changes.
func (s *lakeSource) take(ctx context.Context, t *track, m *manifest, entry *table, until time.Time) (size int64, _ error) {
	if !t.jumps && (entry.Previous != t.at.Last || entry.PreviousToken != t.at.Token) {
		t.stopBehind(s.whyMissed(ctx, t, entry.Previous))
		return 0, nil
	}
	if t.after, t.moved = m.Number-1, t.moved || !t.jumps; t.place.StopAt == strconv.FormatInt(m.Number, 10) {
		t.Stopped, t.ended = true, true
		return 0, nil
	}
	whole, part, err := s.cut(ctx, m, entry.Steps, until)
	if isLasting(err) {
		t.Err, t.ended = err, true
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if whole < t.at.Steps || whole == t.at.Steps && part < t.at.Changes { // a layout that an earlier load had to take
		whole, part = t.at.Steps, t.at.Changes
	}
	for i := t.at.Steps; i < whole || i == whole && part > t.at.Changes; i++ {
		planned := plannedStep{step: entry.Steps[i], manifest: m.Number, skip: t.at.Changes}
		if i == whole {
			planned.take, planned.Time = part, until
		}
		if planned.Kind == changesStep {
			size += planned.Files[0].Size
		}
		// When a table went wrong is not known, only when that was seen.
		if planned.Kind == doubtStep && !until.IsZero() && planned.Time.After(until) {
			t.at.Unsure = planned.Reason
			continue
		}
		if planned.Kind == copyStep {
			t.at.Unsure = ""
		}
		if planned.isSourced() && planned.Time.After(t.at.Latest) {
			t.at.Latest = planned.Time
		}
		t.steps, t.at.Changes, t.jumps, t.moved = append(t.steps, planned), 0, false, true
	}
	if t.ended = whole < len(entry.Steps); t.ended {
		t.at.Steps, t.at.Changes, t.at.Until, t.at.Ahead = whole, part, until, ""
		if i := slices.IndexFunc(entry.Steps[whole:], func(s step) bool { return s.Kind == doubtStep && !s.Since.After(until) }); i >= 0 {
			t.at.Ahead = entry.Steps[whole+i].Reason
		}
	} else {
		t.at.Steps, t.at.Changes, t.at.Until, t.at.Last, t.at.Token, t.after = 0, 0, time.Time{}, m.Number, m.Token, m.Number
	}
	return size, nil
}

// isSourced tells the steps whose time is when they happened, and not merely when they were seen.
func (s step) isSourced() bool { return s.Kind != layoutStep && s.Kind != doubtStep }

// cut counts the steps that lie wholly before a time, and the changes of the next that do.
func (s *lakeSource) cut(ctx context.Context, m *manifest, steps []step, until time.Time) (whole int, part int64, err error) {
	if until.IsZero() {
		return len(steps), 0, nil
	}
	whole = slices.IndexFunc(steps, func(s step) bool { return s.isSourced() && s.Time.After(until) })
	switch {
	case whole < 0 && !m.State.AsOf.After(until):
		return len(steps), 0, nil
	case whole < 0:
		whole = len(steps)
	case steps[whole].Kind == changesStep:
		if part, err = s.countUntil(ctx, steps[whole], until); part > 0 || err != nil {
			return whole, part, err
		}
	}
	for whole > 0 && steps[whole-1].Time.After(until) {
		whole--
	}
	return whole, 0, nil
}

// finish completes a track's chapter, for a stretch that ends at one manifest and leaves the checkpoint at another.
func (s *lakeSource) finish(t *track, end, checkpoint int64, until time.Time) {
	if !t.ended && !t.jumps && t.after <= end {
		t.after, t.moved, t.at.Until = end, true, time.Time{}
	}
	if t.moved {
		if t.at.Lags, t.at.Through = t.ended || t.after < checkpoint, 0; t.at.Lags {
			t.at.Through = t.after
		}
		t.Bookmark, t.Lags = encode(t.at), !t.ended && t.after < checkpoint
	} else {
		t.Lags = !t.ended && (t.jumps || t.at.Lags)
	}
	if len(t.steps) > 0 && t.steps[0].Kind == copyStep {
		t.Copy, t.steps = s.copyOf(t.steps[0].step), t.steps[1:]
	}
	if len(t.steps) > 0 {
		t.Read = s.reader(t.Table, t.steps)
	}
	switch known := t.table; {
	case t.Err != nil || t.Stopped:
	case t.Anew && t.ended && t.Copy == nil:
		t.Err = fmt.Errorf("%w: its first copy in %s is from after %s", source.ErrTooEarly, s.Folder, until.UTC().Format(time.RFC3339Nano))
	case !until.IsZero() && t.at.Unsure != "", !t.at.Until.IsZero() && t.at.Ahead != "":
		t.Note = fmt.Sprintf("as of %s, but it may lack earlier changes, since this was seen only later: %s", until.UTC().Format(time.RFC3339Nano), cmp.Or(t.at.Unsure, t.at.Ahead))
		t.Uncertain = true
	case !t.at.Until.IsZero():
		t.Note = "as of " + until.UTC().Format(time.RFC3339Nano)
	case known.Failed && end == s.head.Number:
		t.Err = fmt.Errorf("the sync that writes its files has left it behind: %s", known.Doubt)
	case t.at.Unsure != "":
		t.Note, t.Mending = "waits for a new copy in the change files: "+t.at.Unsure, true
	default:
		t.Note, t.Mending = known.Note, known.Doubt != "" || known.LastCopy > t.at.Last
	}
}

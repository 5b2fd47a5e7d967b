package changefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile/record"
	"github.com/millrace/millrace/internal/source"
)

const mendFile = "restore it, or run millrace resync on the sync that writes the files"

// fetch reads a file, and makes sure that it is the one that was committed.
func (l lake) fetch(ctx context.Context, f file) (*record.File, error) {
	contents, err := l.readAll(ctx, f.Path, f.Size)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is %w; %s", l.URL(f.Path), errMissing, mendFile)
	case err != nil:
		return nil, err
	case int64(len(contents)) != f.Size:
		return nil, l.damaged(f, fmt.Errorf("it has %d bytes, and was written with %d", len(contents), f.Size))
	case checksumOf(contents) != f.Checksum:
		return nil, l.damaged(f, errors.New("it does not match its checksum"))
	}
	opened, err := record.Open(contents)
	if err != nil {
		return nil, l.damaged(f, err)
	}
	return opened, nil
}

func (l lake) damaged(f file, cause error) error {
	return fmt.Errorf("%s %w: %w; %s", l.URL(f.Path), errDamaged, cause, mendFile)
}

// decode emits the batches of one of a step's files.
func (l lake) decode(opened *record.File, s step, f file, emit func(*change.Batch) error) error {
	var emitted error
	err := opened.Read(s.Identity, s.Dropped, func(batch *change.Batch) error {
		emitted = emit(batch)
		return emitted
	})
	if err != nil && emitted == nil {
		return l.damaged(f, err)
	}
	return err
}

func (l lake) readFile(ctx context.Context, s step, f file, emit func(*change.Batch) error) error {
	opened, err := l.fetch(ctx, f)
	if err != nil {
		return err
	}
	return l.decode(opened, s, f, emit)
}

// countUntil counts a step's changes before the first that is later than a time.
func (l lake) countUntil(ctx context.Context, s step, until time.Time) (count int64, _ error) {
	passed := false
	err := l.readFile(ctx, s, s.Files[0], func(batch *change.Batch) error {
		for _, c := range batch.Changes {
			if passed = passed || c.Tx.Time.After(until); !passed {
				count++
			}
		}
		return nil
	})
	return count, err
}

func (s *lakeSource) copyOf(copied step) *source.Copy {
	c := &source.Copy{Table: s.definition(copied.Layout), At: &change.Tx{Order: copied.Order, Time: copied.Time}, Partial: copied.Partial}
	for _, f := range copied.Files {
		c.Rows += f.Records
		c.Parts = append(c.Parts, func(ctx context.Context, emit func(change.Rows) error) error {
			opened, err := s.fetch(ctx, f)
			if err != nil {
				return err
			}
			return s.decode(opened, copied, f, s.trace(opened, f, func(batch *change.Batch) error { return emit(batch.After) }))
		})
	}
	return c
}

// reader plays the steps that follow a copy.
func (s *lakeSource) reader(name change.Name, steps []plannedStep) func(context.Context, func(change.Item) error) error {
	size := func(i int) int64 {
		if steps[i].Kind != changesStep {
			return 0
		}
		return steps[i].Files[0].Size
	}
	fetch := func(ctx context.Context, i int) (*record.File, error) {
		if steps[i].Kind != changesStep {
			return nil, nil //nolint:nilnil // it has no file
		}
		return s.fetch(ctx, steps[i].Files[0])
	}
	return func(ctx context.Context, emit func(change.Item) error) error {
		i := 0
		for opened, err := range readAhead(ctx, len(steps), size, fetch) {
			if err == nil {
				err = s.playStep(name, steps[i], opened, emit)
			}
			if isLasting(err) {
				return &source.Halt{At: steps[i].at(), Err: err}
			} else if err != nil {
				return err
			}
			i++
		}
		return nil
	}
}

func (p plannedStep) at() string { return strconv.FormatInt(p.manifest, 10) }

func (s *lakeSource) playStep(name change.Name, p plannedStep, opened *record.File, emit func(change.Item) error) error {
	switch p.Kind {
	case changesStep:
		var seen int64
		send := s.trace(opened, p.Files[0], func(batch *change.Batch) error { return emit(batch) })
		return s.decode(opened, p.step, p.Files[0], func(batch *change.Batch) error {
			from, to := max(0, p.skip-seen), int64(batch.Len())
			if p.take > 0 {
				to = min(to, p.take-seen)
			}
			if seen += int64(batch.Len()); from >= to {
				return nil
			}
			return send(batch.Slice(int(from), int(to)))
		})
	case truncateStep:
		return emit(change.Truncate{Table: name, Origin: change.Origin{Tx: &change.Tx{Order: p.Order, Time: p.Time, ID: p.Tx}, Seq: p.Seq}})
	case layoutStep:
		return emit(change.Redefined{Table: s.definition(p.Layout), At: p.at()})
	case doubtStep:
		return emit(change.Doubt{Table: name, Reason: p.Reason})
	}
	return fmt.Errorf("it %w: %s has a step of the unknown kind %q; upgrade Millrace", errUnplayable, s.URL(manifestFile(p.manifest)), p.Kind)
}

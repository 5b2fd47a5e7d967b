package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/datafile"
	"github.com/millrace/millrace/internal/datafile/infer"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/source"
)

// survey is what one pass over a member has found.
type survey struct {
	columns   []surveyed
	delimiter string
	remarks   []string
	records   int64
	digest    string
	// partitions counts the first columns, which its folders give.
	partitions int
	// starts has what it starts with of a sought, the shortest first, and against that one's digest.
	starts  []contents
	against uint64
	// fault says why the member cannot be loaded, and lasting that the reason is in its contents.
	fault   error
	lasting bool
}

type surveyed struct {
	datafile.Heading
	infer.Profile
	filled bool
}

type surveyKey struct {
	place
	stamp string
}

// sought is the contents of loaded files, which any other file may start with.
type sought struct {
	counts   map[int64]bool
	contents map[contents]bool
	digest   uint64
}

func newSought(bookmarks ...bookmark) sought {
	s := sought{counts: map[int64]bool{}, contents: map[contents]bool{}}
	for _, b := range bookmarks {
		for _, e := range b.Files {
			if !s.contents[e.contents()] {
				s.counts[e.Rows], s.contents[e.contents()] = true, true
				s.digest += xxh3.HashString(e.Digest)
			}
		}
	}
	return s
}

// surveyAll gives each piece its survey. It fails only for what concerns all tables.
func (s *Source) surveyAll(ctx context.Context, plan *plan, pieces []*piece, loaded sought) error {
	var workers errgroup.Group
	workers.SetLimit(max(runtime.GOMAXPROCS(0), 4))
	keyOf := func(p *piece) surveyKey { return surveyKey{p.place(), stampOf(p.File)} }
	for _, p := range pieces {
		if p.survey != nil {
			continue
		}
		if p.survey = s.surveys[keyOf(p)]; p.survey != nil && p.against == loaded.digest && (p.fault == nil || p.lasting) {
			continue
		}
		workers.Go(func() error {
			p.survey = s.survey(ctx, plan, p.member, loaded)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if fault.IsTransient(p.fault) {
				return p.fault
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	for _, p := range pieces {
		s.surveys[keyOf(p)] = p.survey
	}
	return nil
}

func (s *Source) survey(ctx context.Context, p *plan, m member, loaded sought) *survey {
	v := &survey{against: loaded.digest}
	err := s.scan(ctx, m, p.ask.Hidden, func(sc *scan) error {
		defer v.finish(sc)
		for {
			if loaded.counts[sc.records] && loaded.contents[contents{sc.records, sc.sum()}] {
				v.starts = append(v.starts, contents{sc.records, sc.sum()})
			}
			row, bad, err := sc.next()
			if len(v.columns) < len(sc.partitions)+len(sc.table.Columns) && len(sc.table.Columns) > 0 {
				for _, h := range sc.columns()[len(v.columns):] {
					_, isSet := s.set.TypeOf(p.group.table, h.Name)
					v.columns = append(v.columns, surveyed{Heading: h, Profile: infer.Profile{Thorough: isSet}})
				}
			}
			switch {
			case err == io.EOF: //nolint:errorlint // a cut connection's error may wrap one
				return nil
			case err != nil:
				return err
			case bad != nil && !s.set.RejectBadRows:
				return s.refuse(bad)
			}
			v.see(row)
		}
	})
	_, isBadRow := errors.AsType[*datafile.RowError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		v.fault = fmt.Errorf("%s went away: %w", m, source.ErrOvertaken)
	case err != nil:
		v.fault, v.lasting = blame(m, err), isBadRow || fault.IsUsage(err)
	}
	return v
}

func (s *Source) refuse(bad *datafile.RowError) error {
	return fmt.Errorf("%w; correct it, or set %s", bad, s.set.Setting("badRows", "reject"))
}

func (v *survey) see(row datafile.Row) {
	for i, cell := range row.Cells {
		c := &v.columns[i]
		// Of declared types, only times can lose anything.
		if c.filled = c.filled || cell.Form != infer.Empty; c.Declared == nil || c.Declared.Kind >= change.Time && c.Declared.Kind <= change.TimestampTZ {
			c.See(cell, row.Line)
		}
	}
}

func (v *survey) finish(sc *scan) {
	v.records, v.digest, v.delimiter, v.remarks = sc.records, sc.sum(), sc.table.Delimiter, sc.table.Remarks
	v.partitions = min(len(sc.partitions), len(v.columns))
	for i, h := range sc.columns()[:len(v.columns)] {
		if v.columns[i].Heading = h; h.Unnamed && v.columns[i].filled && sc.table.HasHeader {
			v.remarks = append(v.remarks, "a column has no name, and is called "+h.Name)
		}
	}
	v.columns = slices.DeleteFunc(v.columns, func(c surveyed) bool { return (c.Unnamed || c.Outer) && !c.filled })
}

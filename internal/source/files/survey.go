package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"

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
	// earlier is the digest of as many records as were loaded before.
	earlier string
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
	// loaded is the number of records that the replica has.
	loaded int64
}

// surveyAll gives each piece its survey. It fails only for what concerns all tables.
func (s *Source) surveyAll(ctx context.Context, table string, pieces []*piece) error {
	var workers errgroup.Group
	workers.SetLimit(max(runtime.GOMAXPROCS(0), 4))
	keyOf := func(p *piece) surveyKey { return surveyKey{p.place(), stampOf(p.File), p.before.Rows} }
	for _, p := range pieces {
		if p.survey = s.surveys[keyOf(p)]; p.survey != nil && (p.fault == nil || p.lasting) {
			continue
		}
		workers.Go(func() error {
			p.survey = s.survey(ctx, table, p.member, p.before.Rows)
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

func (s *Source) survey(ctx context.Context, table string, m member, loaded int64) *survey {
	v := new(survey)
	err := s.scan(ctx, m, func(sc *scan) error {
		defer v.finish(sc)
		for {
			if sc.records == loaded {
				v.earlier = sc.sum()
			}
			row, bad, err := sc.next()
			if len(v.columns) < len(sc.partitions)+len(sc.table.Columns) && len(sc.table.Columns) > 0 {
				for _, h := range sc.columns()[len(v.columns):] {
					_, isSet := s.set.TypeOf(table, h.Name)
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
	for i, h := range sc.columns()[:len(v.columns)] {
		if v.columns[i].Heading = h; h.Unnamed && v.columns[i].filled && sc.table.HasHeader {
			v.remarks = append(v.remarks, "a column has no name, and is called "+h.Name)
		}
	}
	v.columns = slices.DeleteFunc(v.columns, func(c surveyed) bool { return (c.Unnamed || c.Outer) && !c.filled })
}

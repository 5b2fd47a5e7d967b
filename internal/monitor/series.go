package monitor

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/store"
)

// Step is how much time a point of a series stands for.
type Step string

// The steps.
const (
	Minute Step = "minute"
	Hour   Step = "hour"
)

// steps has a series each. A sample counts in both, so thinning is only deleting.
var steps = []struct {
	Step
	span, lasts time.Duration
}{{Minute, time.Minute, 24 * time.Hour}, {Hour, time.Hour, 90 * 24 * time.Hour}}

// SeriesPoint sums up the samples of one step from At: their highest measures, and the rows that they found new. It is sent by the API.
type SeriesPoint struct {
	At            time.Time `json:"at"`
	LagSeconds    *float64  `json:"lagSeconds,omitempty"`
	RetainedBytes *int64    `json:"retainedBytes,omitempty"`
	sink.Counts
}

func addPoint(ctx context.Context, tx *sql.Tx, sync syncKey, p SeriesPoint) error {
	for _, step := range steps {
		if _, err := store.Exec(ctx, tx, `INSERT INTO sync_series AS s (environment, file, step, at, lag_seconds, retained, emitted, committed, rejected)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (environment, file, step, at) DO UPDATE SET
				lag_seconds = CASE WHEN s.lag_seconds IS NULL OR $5 > s.lag_seconds THEN $5 ELSE s.lag_seconds END,
				retained = CASE WHEN s.retained IS NULL OR $6 > s.retained THEN $6 ELSE s.retained END,
				emitted = s.emitted + $7, committed = s.committed + $8, rejected = s.rejected + $9`,
			sync.environment, sync.file, step.Step, p.At.Truncate(step.span).UnixMicro(), p.LagSeconds, p.RetainedBytes, p.Emitted, p.Committed, p.Rejected); err != nil {
			return err
		}
	}
	return nil
}

// Series gives a sync's points from a time on, oldest first. A step without a sample has none.
func (r Records) Series(ctx context.Context, environment, file string, step Step, since time.Time) ([]SeriesPoint, error) {
	return store.Collect(ctx, r.DB.Reader, func(p *SeriesPoint) []any {
		return []any{(*store.Instant)(&p.At), &p.LagSeconds, &p.RetainedBytes, &p.Emitted, &p.Committed, &p.Rejected}
	}, `SELECT at, lag_seconds, retained, emitted, committed, rejected FROM sync_series WHERE environment = $1 AND file = $2 AND step = $3 AND at >= $4 ORDER BY at`,
		environment, file, step, since.UnixMicro())
}

// thinSeries goes sync by sync, so that it needs no second index and no writer waits long.
func (r Records) thinSeries(ctx context.Context, now time.Time) error {
	rows, err := r.sampleRows(ctx, false)
	for sync := range rows {
		for _, step := range steps {
			if _, failure := store.Exec(ctx, r.DB.Writer, `DELETE FROM sync_series WHERE environment = $1 AND file = $2 AND step = $3 AND at < $4`,
				sync.environment, sync.file, step.Step, now.Add(-step.lasts).UnixMicro()); failure != nil {
				return errors.Join(err, failure)
			}
		}
	}
	return err
}

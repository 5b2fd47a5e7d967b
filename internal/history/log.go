package history

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// The levels of a Line.
const (
	Info    = "info"
	Warning = "warning"
)

// Line is something that a run has said beside its steps.
type Line struct {
	// ID rises from line to line.
	ID    int64     `json:"id"`
	At    time.Time `json:"at"`
	Level string    `json:"level"`
	Text  string    `json:"text"`
}

// Log adds a line. Losing one fails no run.
func (j *Journal) Log(level, text string) {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	_ = j.store.AddLine(ctx, j.id, level, text)
}

// AddLine adds one to any run.
func (s *Store) AddLine(ctx context.Context, run int64, level, text string) error {
	defer s.steps.raise()
	_, err := store.Exec(ctx, s.DB.Writer, `INSERT INTO logs (run, at, level, text) VALUES ($1, $2, $3, $4)`, run, time.Now().UnixMicro(), level, s.DB.Text(text))
	return err
}

// Lines gives those of a run after one, up to a number.
func (s *Store) Lines(ctx context.Context, run, after int64, limit int) ([]Line, error) {
	return read(ctx, s, `SELECT id, at, level, text FROM logs WHERE run = $1 AND id > $2 ORDER BY id`+Filter{Limit: limit}.limit(), []any{run, after},
		func(l *Line) []any { return []any{&l.ID, (*store.Instant)(&l.At), &l.Level, &l.Text} })
}

// PruneLines removes the lines from before a time of runs that still go on.
func (s *Store) PruneLines(ctx context.Context, before time.Time) error {
	_, err := store.Exec(ctx, s.DB.Writer, `DELETE FROM logs WHERE run IN (SELECT id FROM runs WHERE status = 'running') AND at < $1`, before.UnixMicro())
	return err
}

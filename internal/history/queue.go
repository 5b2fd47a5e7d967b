package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/store"
)

// Request is a run that is to be queued.
type Request struct {
	Run
	Variables map[string]string
	// Key, if set, makes a second request with the same one find the first's run.
	Key string
	// Slot, if set, is held by one running run at a time. The others wait.
	Slot      string
	NotBefore time.Time
}

// insert gives zero if there is a run for the same key or tick.
func insert(ctx context.Context, tx *sql.Tx, r Request, worker string) (int64, error) {
	if r.ResumedFrom != 0 {
		if err := checkResumable(ctx, tx, r.ResumedFrom); err != nil {
			return 0, err
		}
	}
	var variables []byte
	if len(r.Variables) > 0 {
		variables, _ = json.Marshal(r.Variables) // they are strings
	}
	ids, err := store.Column[int64](ctx, tx, `
		INSERT INTO runs (kind, job, job_name, environment, status, message, enqueued, started, finished, git_commit, git_dirty, resumed_from, state,
			cause, launched_by, schedule, tick, agent, retries, variables, launch_key, slot, not_before, worker)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24) ON CONFLICT DO NOTHING RETURNING id`,
		cmp.Or(r.Kind, Job), r.Job, JobName(r.Job), r.Environment, r.Status, r.Message, store.Micros(r.Enqueued), store.Micros(r.Started), store.Micros(r.Finished),
		r.Commit, r.Dirty, store.Optional(r.ResumedFrom), r.State, cmp.Or(r.Cause, ByCommand), r.LaunchedBy, store.Optional(r.Schedule), store.Micros(r.Tick), r.Agent,
		r.Retries, store.Optional(string(variables)), store.Optional(r.Key), store.Optional(r.Slot), max(0, r.NotBefore.UnixMicro()), store.Optional(worker))
	switch {
	case err != nil || len(ids) > 0:
		return cmp.Or(ids...), err
	case r.ResumedFrom != 0:
		return 0, notResumable("run %d has just been resumed by another", r.ResumedFrom)
	}
	return 0, nil
}

// queued makes a request one that waits, unless it is the record of a run that could not start.
func (r Request) queued() Request {
	r.Status, r.Enqueued = cmp.Or(r.Status, Queued), time.Now()
	if r.Started = r.Enqueued; r.Status.Ended() {
		r.Finished, r.Variables = r.Enqueued, nil
	}
	return r
}

// Enqueue stores a request, and reports whether its run is new. A Status that has ended stays.
func (s *Store) Enqueue(ctx context.Context, r Request) (id int64, isNew bool, err error) {
	defer s.runs.raise()
	r.Message, r.Job, r.Environment = s.DB.Text(r.Message), s.DB.Text(r.Job), s.DB.Text(r.Environment)
	err = s.DB.Transact(ctx, func(tx *sql.Tx) (err error) {
		if id, err = insert(ctx, tx, r.queued(), ""); err != nil || id != 0 {
			isNew = err == nil
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT id FROM runs WHERE launch_key = $1`, r.Key).Scan(&id)
	})
	if err == nil && r.Key != "" { // whoever sent it will not send it again
		err = s.DB.Durably(ctx)
	}
	return id, isNew, err
}

// Claimed is a run that a worker has taken from the queue.
type Claimed struct {
	Run
	Variables map[string]string
	*Journal
}

// Claim passes over what a paused schedule has queued. It takes the oldest run of some kinds that may start now and is meant for an agent, or with a blank one for a server. It gives nil if there is none.
func (w *Worker) Claim(ctx context.Context, agent string, kinds ...Kind) (*Claimed, error) {
	s, locking := w.store, ""
	if s.DB.IsShared() {
		locking = "FOR UPDATE SKIP LOCKED"
	}
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = "'" + string(kind) + "'"
	}
	// Looking first keeps an idle worker from taking SQLite's lock.
	next := fmt.Sprintf(`SELECT id FROM runs r WHERE status = 'queued' AND kind IN (%s) AND not_before <= $1 AND agent = $2
		AND (schedule IS NULL OR launched_by <> '' OR NOT EXISTS (SELECT 1 FROM schedules s WHERE s.name = r.schedule AND s.paused))
		AND (slot IS NULL OR NOT EXISTS (SELECT 1 FROM runs o WHERE o.slot = r.slot AND o.status = 'running')) ORDER BY id LIMIT 1 `, strings.Join(names, ", "))
	for {
		now := time.Now().UnixMicro()
		if waiting, err := store.Column[int64](ctx, s.DB.Reader, next, now, agent); err != nil || len(waiting) == 0 {
			return nil, err
		}
		type row struct {
			Run
			variables string
		}
		// A claim whose answer is lost leaves a run that no one works on, until Disown.
		rows, err := store.Collect(context.WithoutCancel(ctx), s.DB.Writer, func(r *row) []any { return append(r.targets(), &r.variables) },
			`UPDATE runs SET status = 'running', message = '', started = $1, worker = $3 WHERE status = 'queued' AND id = (`+next+locking+`)
			RETURNING `+runColumns+`, coalesce(variables, '{}')`, now, agent, w.id)
		if store.IsDuplicate(err) { // another has taken the slot
			continue
		} else if err != nil || len(rows) == 0 {
			return nil, err
		}
		s.runs.raise()
		c := &Claimed{Run: rows[0].Run, Journal: &Journal{store: s, id: rows[0].ID, worker: w}}
		return c, json.Unmarshal([]byte(rows[0].variables), &c.Variables)
	}
}

// Owned gives the worker's running runs, each with who has cancelled it, if anyone has.
func (w *Worker) Owned(ctx context.Context) (map[int64]*string, error) {
	if w.lock != nil {
		if _, err := os.Stat(w.lock.Name()); errors.Is(err, fs.ErrNotExist) { // so others take it for dead
			w.end(ErrLeaseLost)
		}
	}
	type row struct {
		id int64
		by *string
	}
	rows, err := store.Collect(ctx, w.store.DB.Reader, func(r *row) []any { return []any{&r.id, &r.by} },
		`SELECT id, cancelled_by FROM runs WHERE status = 'running' AND worker = $1`, w.id)
	owned := make(map[int64]*string, len(rows))
	for _, r := range rows {
		owned[r.id] = r.by
	}
	return owned, err
}

// OpenSyncs gives the runs of syncs that are queued or running, oldest first and without Report.
func (s *Store) OpenSyncs(ctx context.Context) ([]Run, error) {
	const columns = `SELECT id, kind, job, environment, status, coalesce(schedule, ''), agent, started FROM runs WHERE kind IN ('sync', 'follow') AND `
	return store.Collect(ctx, s.DB.Reader, func(r *Run) []any {
		return []any{&r.ID, &r.Kind, &r.Job, &r.Environment, &r.Status, &r.Schedule, &r.Agent, (*store.Instant)(&r.Started)}
	}, columns+`status = 'running' UNION ALL `+columns+`status = 'queued' ORDER BY 1`)
}

// Disown fails one of the worker's runs on which it is not working.
func (w *Worker) Disown(ctx context.Context, id int64) error { return w.store.abandon(ctx, id) }

// CancelledBy is the message of a run that someone has cancelled.
func CancelledBy(who string) string { return "cancelled by " + who }

// ErrEnded says that a run is over.
var ErrEnded = errors.New("has already ended")

// Cancel ends a queued run, and asks a running one's worker to stop it.
func (s *Store) Cancel(ctx context.Context, id int64, who string) error {
	run, err := s.Run(ctx, id)
	if err != nil {
		return err
	}
	defer s.runs.raise()
	changed, err := store.Exec(ctx, s.DB.Writer, `UPDATE runs SET cancelled_by = $2, variables = NULL,
			message = CASE status WHEN 'queued' THEN $3 ELSE message END, finished = CASE status WHEN 'queued' THEN $4 ELSE finished END,
			status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END
		WHERE id = $1 AND status IN ('queued', 'running')`, id, who, CancelledBy(who), time.Now().UnixMicro())
	if err == nil && changed == 0 {
		return fault.Usagef("run %d of %s %w", id, run.Job, ErrEnded)
	}
	return err
}

// Explain says why a queued run waits, or with fail ends it so. It reports whether that is news.
func (s *Store) Explain(ctx context.Context, id int64, why string, fail bool) (bool, error) {
	statement, args := `UPDATE runs SET message = $2 WHERE id = $1 AND status = 'queued' AND message <> $2`, []any{id, s.DB.Text(why)}
	if fail {
		statement, args = `UPDATE runs SET message = $2, status = 'failed', finished = $3 WHERE id = $1 AND status = 'queued'`, append(args, time.Now().UnixMicro())
	}
	changed, err := store.Exec(ctx, s.DB.Writer, statement, args...)
	return changed > 0, err
}

// Prune removes the runs that ended before a time, but for each schedule's [Store.Latest] and those that a queue waits to hear of. It returns their number.
func (s *Store) Prune(ctx context.Context, before time.Time) (total int64, _ error) {
	const old = `(SELECT id FROM runs r WHERE finished < $1
		AND (schedule IS NULL OR status = 'skipped' OR EXISTS (SELECT 1 FROM runs n WHERE n.schedule = r.schedule AND n.id > r.id AND n.status <> 'skipped'))
		AND NOT EXISTS (SELECT 1 FROM queue_replies q WHERE q.launch_key = r.launch_key AND q.due IS NOT NULL)
		ORDER BY finished, id LIMIT 200)` // few at a time, so that no writer waits long
	for {
		var pruned int64
		err := s.DB.Transact(ctx, func(tx *sql.Tx) (err error) {
			for _, from := range []string{"steps WHERE run", "logs WHERE run", "runs WHERE id"} {
				if err == nil {
					pruned, err = store.Exec(ctx, tx, `DELETE FROM `+from+` IN `+old, before.UnixMicro())
				}
			}
			return err
		})
		if err != nil || pruned == 0 {
			return total, err
		}
		total += pruned
	}
}

package history

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/sleep"
	"github.com/millrace/millrace/internal/store"
)

const (
	// ProcessEnded is the message of a run whose worker has gone.
	ProcessEnded = "the process ended before this finished"
	// DefaultLease is how long a worker of a shared store may go unheard.
	DefaultLease = 20 * time.Second
	// touchEvery is how often a worker of a SQLite store marks its lock, whose time then tells how long it lived.
	touchEvery = 5 * time.Second
	// storeClock is PostgreSQL's, so that no two machines' clocks are compared.
	storeClock = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`
)

// ErrLeaseLost says that others take the worker for dead, or soon will.
var ErrLeaseLost = errors.New("this process has lost touch with the store, so others may have taken over its work")

// Worker is a process's right to have runs. With a SQLite store it is a lock on a
// file, which the system releases however the process ends. With a shared one it
// is a lease, which runs out unless it is renewed.
type Worker struct {
	store *Store
	id    string
	lock  *os.File
	alive context.Context //nolint:containedctx // it is the lease
	end   context.CancelCauseFunc
	ended chan struct{}
}

// Join makes the caller a worker. One that serves takes queued runs.
func (s *Store) Join(ctx context.Context, serves bool, lease time.Duration) (_ *Worker, err error) {
	w := &Worker{store: s, id: rand.Text(), ended: make(chan struct{})}
	host, _ := os.Hostname() // it is only for people
	began, until := time.Now(), fmt.Sprint(storeClock, " + ", lease.Microseconds())
	if !s.DB.IsShared() {
		until = "0"
		_ = os.Mkdir(s.DB.LockFolder(), 0o700) // someone may have tidied it away
		if w.lock, err = store.Lock(s.lockFile(w.id), os.O_RDWR|os.O_CREATE, syscall.LOCK_EX); err != nil {
			return nil, store.Explain(err)
		}
	}
	if _, err := store.Exec(ctx, s.DB.Writer, `INSERT INTO workers (id, host, serves, started, lease_until) VALUES ($1, $2, $3, $4, `+until+`)`,
		w.id, host, serves, began.UnixMicro()); err != nil {
		w.unlock()
		return nil, err
	}
	w.alive, w.end = context.WithCancelCause(context.Background())
	go w.renew(began, lease, until)
	return w, nil
}

// renew gives the lease up well before it runs out, so that the worker's runs have stopped when others take over.
func (w *Worker) renew(renewed time.Time, lease time.Duration, until string) {
	defer close(w.ended)
	if w.lock != nil {
		for sleep.For(w.alive, touchEvery) {
			_ = os.Chtimes(w.lock.Name(), time.Time{}, time.Now()) // else a killed run only seems shorter
		}
		return
	}
	safe := lease * 3 / 4
	deadline := time.AfterFunc(safe-time.Since(renewed), func() { w.end(ErrLeaseLost) })
	defer deadline.Stop()
	for sleep.For(w.alive, lease/8) {
		asked := time.Now()
		ctx, cancel := context.WithTimeout(w.alive, lease/4)
		kept, err := store.Exec(ctx, w.store.DB.Writer, `UPDATE workers SET lease_until = `+until+` WHERE id = $1 AND lease_until > `+storeClock, w.id)
		if cancel(); err == nil && kept == 0 {
			w.end(ErrLeaseLost)
		} else if err == nil {
			deadline.Reset(safe - time.Since(asked))
		}
	}
}

// ID is in the table of workers for as long as the worker lives.
func (w *Worker) ID() string { return w.id }

// Alive ends, with ErrLeaseLost, when the worker must stop its runs and leave.
func (w *Worker) Alive() context.Context { return w.alive }

// Leave ends the worker. A run that it has not ended counts as failed.
func (w *Worker) Leave() {
	w.end(context.Canceled)
	<-w.ended
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, _ = store.Exec(ctx, w.store.DB.Writer, `DELETE FROM workers WHERE id = $1`, w.id) // else it runs out
	w.unlock()
}

func (w *Worker) unlock() {
	if w.lock != nil {
		_ = os.Remove(w.lock.Name()) // else whoever settles removes it
		w.lock.Close()
	}
}

func (s *Store) lockFile(worker string) string { return filepath.Join(s.DB.LockFolder(), worker) }

func (s *Store) holdsLock(worker string) (bool, error) {
	// Shared, so that two readers do not take each other for the worker.
	file, err := store.Lock(s.lockFile(worker), os.O_RDONLY, syscall.LOCK_SH|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return false, file.Close()
}

// Servers counts the live workers that take queued runs.
func (s *Store) Servers(ctx context.Context) (int, error) {
	ids, err := read(ctx, s, `SELECT id FROM workers WHERE serves`, nil, func(id *string) []any { return []any{id} })
	return len(ids), err
}

// Settle forgets the workers that have gone, and fails their runs.
func (s *Store) Settle(ctx context.Context) error {
	if err := s.dropDeadWorkers(ctx); err != nil {
		return err
	}
	orphans, err := store.Column[int64](ctx, s.DB.Reader, `SELECT id FROM runs WHERE status = 'running' AND NOT EXISTS (SELECT 1 FROM workers w WHERE w.id = runs.worker)`)
	for _, id := range orphans {
		if err == nil {
			err = s.abandon(ctx, id)
		}
	}
	return err
}

func (s *Store) dropDeadWorkers(ctx context.Context) error {
	type worker struct {
		id         string
		leaseUntil int64
	}
	// With a SQLite store no worker has a lease, and each is a suspect.
	suspects := `SELECT id, lease_until FROM workers`
	if s.DB.IsShared() {
		suspects += ` WHERE lease_until < ` + storeClock
	}
	workers, err := store.Collect(ctx, s.DB.Reader, func(w *worker) []any { return []any{&w.id, &w.leaseUntil} }, suspects)
	for _, w := range workers {
		switch {
		case err != nil:
		case s.DB.IsShared():
			err = s.drop(ctx, w.id, w.leaseUntil, w.leaseUntil)
		default:
			err = s.dropIfUnlocked(ctx, w.id)
		}
	}
	return err
}

func (s *Store) dropIfUnlocked(ctx context.Context, worker string) error {
	if alive, err := s.holdsLock(worker); alive || err != nil {
		return err
	}
	var touched int64
	if info, err := os.Stat(s.lockFile(worker)); err == nil {
		touched = info.ModTime().UnixMicro()
	}
	if err := s.drop(ctx, worker, 0, touched); err != nil {
		return err
	}
	_ = os.Remove(s.lockFile(worker)) // another reader may have been first
	return nil
}

// drop forgets a worker unless it has renewed its lease, and abandons its runs while it is still known how long it lived.
func (s *Store) drop(ctx context.Context, worker string, leaseUntil, livedUntil int64) error {
	defer s.runs.raise()
	return s.DB.Transact(ctx, func(tx *sql.Tx) error {
		dropped, err := store.Exec(ctx, tx, `DELETE FROM workers WHERE id = $1 AND lease_until = $2`, worker, leaseUntil)
		if err != nil || dropped == 0 {
			return err
		}
		runs, err := store.Column[int64](ctx, tx, `SELECT id FROM runs WHERE status = 'running' AND worker = $1 ORDER BY id`, worker)
		for _, id := range runs {
			if err == nil {
				err = failAsOfLastSign(ctx, tx, id, livedUntil)
			}
		}
		return err
	})
}

// abandon fails a run on which no one works.
func (s *Store) abandon(ctx context.Context, id int64) error {
	defer s.runs.raise()
	return s.DB.Transact(ctx, func(tx *sql.Tx) error { return failAsOfLastSign(ctx, tx, id, 0) })
}

// failAsOfLastSign ends a run with its last step, or with its worker if that is known to have lived longer.
func failAsOfLastSign(ctx context.Context, tx *sql.Tx, id, livedUntil int64) error {
	var lastSeen int64
	if err := tx.QueryRowContext(ctx, `
		SELECT coalesce((SELECT max(coalesce(finished, started)) FROM steps WHERE run = $1 AND NOT reused), started)
		FROM runs WHERE id = $1`, id).Scan(&lastSeen); err != nil {
		return err
	}
	_, err := finish(ctx, tx, id, ending{status: Failed, message: ProcessEnded, at: max(lastSeen, livedUntil), retry: true})
	return err
}

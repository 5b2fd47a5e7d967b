// Package restarttest syncs a source with a log while an application writes to it,
// and ends the sync at random points. A model in memory is its oracle.
package restarttest

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/conform"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/source/sourcetest"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/duckdb"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

// Database is sourcetest's, with more sessions.
type Database struct {
	sourcetest.Database
	// Connect gives the Exec of a further session. It also takes SAVEPOINT x and ROLLBACK TO SAVEPOINT x.
	Connect func() func(statement string) error
	// Stir, if set, does what servers do now and then, such as switching to another log.
	Stir func(*rand.Rand) error
	// CopiesWait says that a copy cannot begin while a transaction that has written is open.
	CopiesWait bool
}

// Sync joins a source with a new DuckDB file, whose schema raw gets all tables in mode cdc.
type Sync struct {
	*replicate.Sync
	t *testing.T
}

// NewSync runs nothing yet.
func NewSync(t *testing.T, open source.Opener, db sourcetest.Database) Sync {
	s := Sync{t: t, Sync: &replicate.Sync{OpenSource: open, OpenSink: merge.Opener(duckdb.Open), Config: replicate.Config{
		Name: "test", From: db.Endpoint, To: endpoint.Endpoint{Scheme: "duckdb", Path: filepath.Join(t.TempDir(), "replica.duckdb")},
		Schema: "raw", Defaults: replicate.Options{Mode: replicate.CDC}, Tables: []replicate.Rule{{Pattern: db.Schema + ".*"}},
	}}}
	t.Cleanup(func() { _, _ = s.Drop(context.Background(), true) }) // a real server keeps what is not
	return s
}

// ThroughFiles has the sync write change files into a folder, and returns the sync that loads them.
func (s Sync) ThroughFiles(folder string) (loader Sync) {
	local := func(cloud.Credentials) cloud.Client { return cloud.Refusing{Err: cloud.ErrLite} }
	lake := endpoint.Endpoint{Scheme: "file", Path: folder, Settings: changefile.Settings{Path: folder, From: s.From, Credentials: cloud.Fixed{}}}
	loader = Sync{t: s.t, Sync: new(*s.Sync)}
	loader.From, loader.OpenSource = lake, changefile.Source(local)
	s.To, s.ToFiles, s.OpenSink, s.Schema, s.Defaults.Write = lake, true, changefile.Sink(local), "", sink.Log
	return loader
}

// CatchUp requires a run to succeed, and gives the message of each table that has one.
func (s Sync) CatchUp() (messages []string) {
	s.t.Helper()
	result, err := s.Run(s.t.Context(), replicate.RunOptions{})
	conform.Must(s.t, err)
	for _, table := range result.Tables {
		if table.Message != "" {
			messages = append(messages, table.Name+": "+table.Message)
		}
	}
	return messages
}

// Expect requires a query of the replica to give these rows, in any order, with their fields joined by |.
func (s Sync) Expect(query string, want ...string) {
	s.t.Helper()
	w, err := duckdb.Open(s.t.Context(), s.To, warehouse.Options{})
	conform.Must(s.t, err)
	defer w.Close()
	conn, err := w.Connect(s.t.Context())
	conform.Must(s.t, err)
	defer conn.Close()
	var got []string
	_, err = conn.Query(s.t.Context(), query, func(_ []change.Column, rows change.Rows) error {
		for i := range rows.Len() {
			got = append(got, sourcetest.Line(rows, i))
		}
		return nil
	})
	conform.Must(s.t, err)
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("%s:\n got %q\nwant %q", query, got, slices.Sorted(slices.Values(want)))
	}
}

// RequireVerified requires that verify finds all tables equal.
func (s Sync) RequireVerified() {
	s.t.Helper()
	report, err := s.Verify(s.t.Context(), false)
	conform.Must(s.t, err)
	if len(report.Tables) == 0 || slices.ContainsFunc(report.Tables, func(t replicate.TableVerdict) bool { return t.Status != replicate.Equal }) {
		s.t.Fatalf("verify finds %+v", report.Tables)
	}
}

var errKilled = errors.New("killed")

// dying is a sink whose writer ends the run at one of its commits, before that or before the source has heard of it.
type dying struct {
	sink.Sink
	left   int
	before bool
}

func (d *dying) Open(ctx context.Context, name string) (sink.Writer, *sink.State, error) {
	writer, state, err := d.Sink.Open(ctx, name)
	return dyingWriter{writer, d}, state, err
}

type dyingWriter struct {
	sink.Writer
	sink *dying
}

func (w dyingWriter) Commit(ctx context.Context, state *sink.State) error {
	if w.sink.left--; w.sink.left >= 0 {
		return w.Writer.Commit(ctx, state)
	}
	if w.sink.before {
		return errKilled
	}
	return errors.Join(w.Writer.Commit(ctx, state), errKilled)
}

func (s Sync) runAndDie(random *rand.Rand) {
	s.t.Helper()
	doomed, left, before := *s.Sync, random.IntN(4), random.IntN(2) == 0
	doomed.OpenSink = func(ctx context.Context, at endpoint.Endpoint, options sink.Options) (sink.Sink, error) {
		opened, err := s.OpenSink(ctx, at, options)
		return &dying{Sink: opened, left: left, before: before}, err
	}
	if _, err := doomed.Run(s.t.Context(), replicate.RunOptions{}); !errors.Is(err, errKilled) {
		conform.Must(s.t, err)
	}
}

// Run plays one story. Transactions stay open across runs. Halfway the tables are copied again, and near the end the log is lost.
func Run(t *testing.T, open source.Opener, db Database, seed uint64) {
	rounds := thorough.Choose(6, 8)
	random := rand.New(rand.NewPCG(seed, 12))
	app, s := newApplication(t, db, random), NewSync(t, open, db.Database)
	for round := range rounds {
		copies := round == 0 || round == rounds/2 || round == rounds-2 && db.LoseLog != nil
		if app.work(14); copies && db.CopiesWait {
			app.finish()
		}
		if round == rounds-2 && db.LoseLog != nil {
			app.finish()
			app.commitOne()
			conform.Must(t, db.LoseLog())
		} else {
			s.runAndDie(random)
		}
		if round == rounds/2 {
			_, err := s.Resync(t.Context(), nil, false)
			conform.Must(t, err)
		}
		messages := strings.Join(s.CatchUp(), "; ")
		if lost := round == rounds-2 && db.LoseLog != nil; lost != strings.Contains(messages, "gap") || !copies && messages != "" {
			t.Fatalf("in round %d the tables say %q", round, messages)
		}
		s.Expect("SELECT id, n, note FROM raw.accounts", app.accounts()...)
		s.Expect("SELECT account, amount FROM raw.events", app.events()...)
		if round%3 == 2 { // with changes in flight
			if app.work(6); db.CopiesWait {
				app.finish()
			}
			s.RequireVerified()
		}
		t.Logf("round %d is right", round)
	}
}

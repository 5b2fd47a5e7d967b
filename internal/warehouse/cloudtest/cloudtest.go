// Package cloudtest has the tests that every cloud warehouse's connector passes against its stand-in.
package cloudtest

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/conform"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/selftest"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/sink/sinktest"
	"github.com/millrace/millrace/internal/standin"
	"github.com/millrace/millrace/internal/thorough"
	"github.com/millrace/millrace/internal/warehouse"
	"github.com/millrace/millrace/internal/warehouse/merge"
	"github.com/millrace/millrace/internal/warehouse/merge/mergetest"
	"github.com/millrace/millrace/internal/warehouse/warehousetest"
)

var deep = flag.Bool("deep", false, "run every combination within each check, which takes some minutes")

// Server is a running stand-in.
type Server = standin.Server

// Endpoint also sets the server's variables, so the test must not be parallel yet.
func Endpoint(t testing.TB, s *Server) endpoint.Endpoint {
	t.Helper()
	for _, variable := range s.Environ {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return Parse(t, s.URL)
}

// Run runs what millrace selftest does, and then what only a stand-in can show.
func Run(t *testing.T, open warehouse.Opener, start func(testing.TB) *Server) {
	s := start(t)
	at, depth := Endpoint(t, s), sinktest.Depth{Brief: true, Seeds: 1}
	if *deep {
		depth = sinktest.Depth{Seeds: 3}
	}
	t.Run("Selftest", func(t *testing.T) {
		vendor := slices.Index(dialect.CloudNames(), at.Scheme)
		for i, c := range selftest.Cases(open, at, depth) {
			if thorough.On || *deep || (i+vendor)%2 == 0 { // usually, every other vendor takes a check
				t.Run(c.Name, func(t *testing.T) { c.Run(t) })
			}
		}
		if left := s.Shelved(); len(left) > 0 {
			t.Errorf("files are left: %q", left)
		}
	})
	connect := func(ctx context.Context) warehouse.Warehouse {
		w, err := open(ctx, at, warehouse.Options{})
		conform.Must(t, err)
		return w
	}
	t.Run("Interruptions", func(t *testing.T) {
		sinktest.Interruptions(t, mergetest.Target(t, mergetest.Place{Open: connect}), func(n int) func() bool { return cutCommit(s, n) })
	})
	t.Run("Glances", func(t *testing.T) { testGlances(t, s, connect) })
	w := connect(t.Context())
	t.Cleanup(func() { conform.Must(t, w.Close()) })
	t.Run("Refusals", func(t *testing.T) { testRefusals(t, s, w) })
	t.Run("Tags", func(t *testing.T) { testTags(t, s, w) })
	t.Run("Cancellation", func(t *testing.T) { testCancellation(t, s, w) })
}

// cutCommit loses the reply to a commit's nth request, and refuses all after it. The
// count begins just before the request that decides the commit, and ends with its first DROP.
func cutCommit(s *Server, n int) (mend func() bool) {
	var mu sync.Mutex
	seen, dropping := 0, false
	dead := &standin.Error{Cause: standin.Invalid, Message: "the process is dead"}
	s.Intercept(func(r standin.Request) (before, after error) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case seen > n:
			return dead, nil
		case dropping, seen == 0 && !strings.Contains(r.SQL, "SET intent = "):
			return nil, nil
		case n == 0:
			seen++
			return dead, nil
		}
		if dropping = strings.HasPrefix(r.SQL, "DROP"); seen+1 == n {
			seen = n + 1
			return nil, dead
		}
		seen++
		return nil, nil
	})
	return func() bool {
		s.Intercept(nil)
		return seen > n
	}
}

// testGlances reads a sync as the monitor does, each time over a new connection.
func testGlances(t *testing.T, s *Server, connect func(context.Context) warehouse.Warehouse) {
	target := merge.New(connect(t.Context()), sink.Options{})
	defer target.Close()
	writer, state, err := target.Open(t.Context(), "glanced")
	conform.Must(t, err)
	defer writer.Close()
	glance := func(checkpoint change.Checkpoint, mayWake bool) {
		t.Helper()
		before, reader := len(s.Log()), merge.New(connect(t.Context()), sink.Options{Glance: true})
		defer reader.Close()
		got, err := reader.Read(t.Context(), "glanced")
		conform.Must(t, err)
		_, err = reader.SchemaChanges(t.Context(), "glanced")
		if conform.Must(t, err); got.Checkpoint != checkpoint || !got.AsOf.Equal(state.AsOf) || !mayWake && len(s.Log()) > before {
			t.Errorf("a glance gives %+v, after the requests %q", got, s.Log()[before:])
		}
	}
	for i, checkpoint := range []change.Checkpoint{"first", "second"} {
		state.Checkpoint, state.AsOf = checkpoint, time.Unix(int64(1_700_000_000+1000*i), 0)
		conform.Must(t, writer.Commit(t.Context(), state))
		glance(checkpoint, true)
		state.Checkpoint, state.AsOf = "only vouched for", state.AsOf.Add(time.Minute)
		if vouched, err := writer.(sink.Sleeper).Vouch(t.Context(), state); !vouched || err != nil {
			t.Fatalf("an idle writer does not vouch: %v", err)
		}
		glance(checkpoint, false)
	}
}

// refuseOnce has the next request fail.
func refuseOnce(s *Server, cause standin.Cause) {
	s.Intercept(func(standin.Request) (before, after error) {
		s.Intercept(nil)
		return &standin.Error{Cause: cause, Message: "not now"}, nil
	})
}

func testRefusals(t *testing.T, s *Server, w warehouse.Warehouse) {
	conn, d := warehousetest.Connect(t, w), w.Dialect()
	name, columns := change.Name{Schema: "replica", Table: "refusals"}, []change.Column{{Name: "n", Type: change.Type{Kind: change.Int64}}}
	warehousetest.Exec(t, conn, "CREATE SCHEMA IF NOT EXISTS "+d.Schema(name.Schema))
	warehousetest.Exec(t, conn, "CREATE TABLE "+d.Table(name)+" ("+d.Quote("n")+" "+d.TypeName(columns[0].Type)+")")
	insert, rows := "INSERT INTO "+d.Table(name)+" VALUES (1)", change.NewRows(columns)
	rows[0].AddWord(2)
	refuseOnce(s, standin.Conflict)
	warehousetest.Exec(t, conn, insert)
	refuseOnce(s, standin.Conflict)
	conform.Must(t, conn.(warehouse.Remote).Transact(t.Context(), []string{insert}))
	refuseOnce(s, standin.Throttled)
	conform.Must(t, warehouse.Load(t.Context(), conn, name, columns, rows))
	warehousetest.Expect(t, conn, "SELECT count(*) FROM "+d.Table(name), "3")

	refuseOnce(s, standin.Unavailable)
	if _, err := conn.Exec(t.Context(), "SELECT 1"); err != nil && !fault.IsTransient(err) { // a driver may try again by itself
		t.Errorf("an outage gives %v, which is not transient", err)
	}
	if _, err := warehousetest.Connect(t, w).Exec(t.Context(), "SELECT FROM WHERE"); err == nil || fault.IsTransient(err) {
		t.Errorf("a mistake gives %v, want an error that lasts", err)
	}
}

func testTags(t *testing.T, s *Server, w warehouse.Warehouse) {
	ctx := warehouse.Tagged(t.Context(), func(tag *warehouse.Tag) {
		tag.Job, tag.Run, tag.Component = "nightly.orch.yaml", 4711, "O'Brien */ \\ 世"
	})
	_, err := warehousetest.Connect(t, w).Exec(ctx, "SELECT 1")
	conform.Must(t, err)
	if last := s.Log()[len(s.Log())-1]; !strings.Contains(last.Tag, "nightly") || !strings.Contains(last.Tag, "4711") {
		t.Errorf("the request %+v does not name its job and run", last)
	}
}

func testCancellation(t *testing.T, s *Server, w warehouse.Warehouse) {
	conn := warehousetest.Connect(t, w)
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	s.Intercept(func(standin.Request) (before, after error) {
		s.Intercept(nil)
		cancel()
		select { // a server that hears of the cancellation ends the statement
		case <-returned:
		case <-time.After(200 * time.Millisecond):
		}
		return &standin.Error{Cause: standin.Invalid, Message: "cancelled"}, nil
	})
	_, err := conn.Exec(ctx, "SELECT 2")
	if close(returned); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled statement gives %v", err)
	}
	warehousetest.Expect(t, conn, "SELECT 1", "1")
}

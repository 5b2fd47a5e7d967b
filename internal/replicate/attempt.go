package replicate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
)

// attempt is a run's work over one connection to each end.
type attempt struct {
	*run
	ends   *ends
	writer sink.Writer
	state  *sink.State
	tables map[change.Name]*table

	// log is nil if no table is in mode cdc.
	log    source.Log
	stream *stream
	// position is the last Commit that the stream delivered. While midway is
	// set, items have followed it, and the sink must not commit.
	position change.Commit
	midway   bool
	// goal is where a run that does not follow stops.
	goal change.Order

	// streamed and rounds tell whether time has passed since the first review.
	streamed bool
	rounds   int
	round    *round
	held     spool
	// sightings are for the first round, if its snapshot may be older than the round.
	sightings map[change.Name]sighting
	pace      pace
	// since is when it had both ends.
	since time.Time
}

func (r *run) attempt(ctx context.Context) error {
	e := &ends{Sync: r.Sync, resumable: r.Follow}
	defer e.close()
	err := e.openBoth(ctx)
	if r.connected = r.connected || err == nil || e.sink != nil; err != nil {
		return err
	}
	if err := e.suitsRun(r.RunOptions); err != nil {
		return err
	}
	found, err := e.survey(ctx)
	if err != nil {
		return err
	}
	if err := found.refusal(e.state.ID != ""); err != nil {
		return err
	}
	if _, err := e.rehearsePlacing(ctx, found.tables, r.Overwrite); err != nil {
		return err
	}
	for _, p := range found.problems {
		if p.Warning {
			r.warn(p)
		}
	}

	a := &attempt{run: r, ends: e, tables: map[change.Name]*table{}}
	defer a.stop()
	if err := a.start(ctx, found.tables); err != nil {
		return err
	}
	a.since, a.pace.worked = time.Now(), time.Now()
	if recorded, ok := e.source.(source.Recorded); ok {
		return a.playBack(ctx, recorded)
	}
	return a.loop(ctx)
}

// start takes over the sync, and finds its place in the log.
func (a *attempt) start(ctx context.Context, discovered []change.Table) (err error) {
	e := a.ends
	if e.sink == nil {
		if e.sink, err = a.OpenSink(ctx, a.To, sink.Options{Create: true, Resumable: e.resumable, Patience: a.Patience}); err != nil {
			return err
		}
	}
	if a.writer, a.state, err = e.sink.Open(ctx, a.SyncName()); errors.Is(err, sink.ErrBusy) {
		return fmt.Errorf("%w (%s); wait for it or stop it", err, a.SyncName())
	} else if err != nil {
		return err
	}
	e.state = a.state
	if !a.state.RunBegan.Equal(a.began) { // the last run may have been stopped or killed
		if err := a.writer.RecordRun(ctx, a.state); err != nil {
			return err
		}
		a.state.RunBegan = a.began
	}
	a.loadTables()
	a.position = change.Commit{Checkpoint: a.state.Checkpoint, Time: a.state.AsOf}
	a.pace.patient = patientOf(a.writer)
	if a.usesLog() {
		a.log = e.openLog()
	} else if a.state.Checkpoint != "" {
		a.warn(source.Problem{Message: "this sync once read the log, which the source still retains for it; run it in mode cdc, or free the log with millrace drop"})
	}
	if err := a.checkPlace(ctx); err != nil {
		return err
	}
	if err := a.takeRequests(ctx); err != nil {
		return err
	}
	if err := a.compare(ctx, discovered); err != nil {
		return err
	}
	// Attaching waits for open transactions, and the warehouse may be on the
	// source's own server.
	if err := a.commit(ctx); err != nil {
		return err
	}
	if err := a.attach(ctx); err != nil {
		return err
	}
	a.pace.reviewed(a.position, time.Now())
	if a.state.Checkpoint == a.position.Checkpoint {
		return nil
	}
	return a.commit(ctx)
}

// checkPlace runs before anything is created in the source.
func (a *attempt) checkPlace(ctx context.Context) error {
	if a.log == nil || a.state.Checkpoint == "" {
		return nil
	}
	backlog, err := a.log.Backlog(ctx, a.state.Checkpoint)
	switch {
	case errors.Is(err, source.ErrOtherServer) && a.resyncing:
		a.state.Checkpoint, a.position.Checkpoint = "", ""
		return nil
	case errors.Is(err, source.ErrOtherServer):
		return adviseOnOtherServer(err)
	case err == nil && a.isOverCeiling(backlog):
		return a.giveUpLog(ctx, a.log, backlog)
	}
	return err
}

func adviseOnOtherServer(err error) error {
	return fmt.Errorf("%w; correct the URL, or run millrace resync to copy all tables from this one", err)
}

func (a *attempt) attach(ctx context.Context) error {
	if a.log == nil {
		return nil
	}
	var err error
	if a.sightings, err = a.ends.sight(ctx, a.cursors(func(*table) bool { return true })); err != nil {
		return err
	}
	start, err := a.log.Attach(ctx, a.state.Checkpoint, a.state.Epoch)
	if err != nil {
		return err
	}
	if start.Gap != "" {
		a.warn(source.Problem{Message: "there is a gap in the log: " + start.Gap + "; all tables are copied again"})
	}
	if start.Epoch != a.state.Epoch {
		for _, t := range a.tables {
			// Nothing in the new log continues what the replica has.
			t.Coverage, t.standsIn = "", false
			if t.isLogged() && t.Published && t.isWanted() && !a.hasFailed(t) {
				t.MarkStale("gap in the log: " + cmp.Or(start.Gap, "it was not being read"))
			}
		}
		a.position.Time = start.Time
	}
	a.state.Epoch, a.position.Checkpoint, a.position.Next = start.Epoch, start.Checkpoint, start.Next
	a.leftInSource, err = a.log.Objects(ctx)
	return err
}

func (a *attempt) stop() {
	if a.stream != nil {
		a.stream.stop()
	}
	if a.round != nil {
		a.round.stop()
	}
	if a.writer != nil {
		_ = a.writer.Close() // it only discards
	}
	if a.log != nil {
		_ = a.log.Close()
	}
	a.held.close()
}

func (a *attempt) loop(ctx context.Context) error {
	wake := time.NewTimer(pollEvery)
	defer wake.Stop()
	for {
		if !a.midway {
			if done, err := a.settle(ctx); done || err != nil {
				return err
			}
		}
		a.noteSteady()
		wake.Reset(a.pace.sleep(a.midway))
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case d, open := <-a.stream.deliveries():
			if !open {
				return a.stream.failure()
			}
			err = a.receive(ctx, d.item)
			a.stream.release(d)
		case event := <-a.round.events():
			err = a.roundEvent(ctx, event)
		case <-wake.C:
			a.pace.quiet = true
		}
		if err != nil {
			return err
		}
	}
}

// reportCopies shows that they have begun, since the next commit may be only at their end.
func (a *attempt) reportCopies(r *round) {
	begun := map[string]bool{}
	for _, c := range r.copies {
		if c.table.Status == sink.Copying {
			begun[c.table.name().String()] = true
		}
	}
	if a.Committed == nil || len(begun) == 0 {
		return
	}
	a.Committed(func() *Result {
		result := a.standing()
		for i, t := range result.Tables {
			if begun[t.Name] {
				result.Tables[i].Status = sink.Copying
			}
		}
		return result
	})
}

// noteSteady ends a setback. That an attempt can connect and commit does not show that it gets further than the last.
func (a *attempt) noteSteady() {
	const steady = 3 * time.Second
	if a.setback != nil && time.Since(a.since) >= steady && (a.round == nil || a.rounds > 1) {
		a.setback = nil
		a.report()
	}
}

// settle does whatever is due between source transactions, and reports whether
// the run has caught up.
func (a *attempt) settle(ctx context.Context) (done bool, err error) {
	arrived := !a.Follow && a.stream != nil && a.position.Next >= a.goal
	if arrived || a.pace.commitDue(a.position) {
		if err := a.commit(ctx); err != nil {
			return false, err
		}
	}
	if arrived {
		if err, a.stream = a.stream.complete(), nil; err != nil {
			return false, err
		}
	}
	for _, step := range []func(context.Context) error{a.publish, a.poll, a.startRound, a.startStream} {
		if err := step(ctx); err != nil {
			return false, err
		}
	}
	if a.Follow || a.stream != nil || a.round != nil {
		return false, nil
	}
	if err := a.writer.RecordRun(ctx, a.state); err != nil {
		return false, err
	}
	return true, a.commit(ctx)
}

// poll looks for what no stream tells: requests, and DDL that no write followed.
func (a *attempt) poll(ctx context.Context) error {
	if a.Follow && time.Since(a.pace.polled) >= a.pace.pollDelay() {
		a.pace.polled = time.Now()
		if err := a.takeRequests(ctx); err != nil {
			return err
		}
	}
	if a.pace.reviewNow || a.Follow && a.pace.reviewDue(a.position, a.log != nil) {
		return a.review(ctx)
	}
	return nil
}

// startStream reads the log if there is any to read. A run that does not follow
// stops exactly at its last snapshot, so that all its tables are of one moment.
func (a *attempt) startStream(ctx context.Context) (err error) {
	if a.log == nil || a.stream != nil {
		return nil
	}
	if !a.Follow {
		if a.round != nil && a.round.at == nil {
			return nil
		}
		if a.goal == "" {
			if a.goal, err = a.log.Head(ctx); err != nil {
				return err
			}
		}
		if a.position.Next >= a.goal {
			return nil
		}
	}
	request := source.Request{From: a.position.Checkpoint, Wants: a.wantsFromLog, Replaced: map[string]change.Name{}}
	if !a.Follow {
		request.Until = a.goal
	}
	for _, t := range a.state.Tables {
		if request.Known = append(request.Known, t.Source); t.Replaced != "" {
			request.Replaced[t.Replaced] = t.Source.Name
		}
		request.Outgrown = append(request.Outgrown, a.tables[t.Source.Name].outgrown...)
	}
	a.stream, a.streamed = startStream(ctx, a.log, request), true
	return nil
}

func (a *attempt) wantsFromLog(name change.Name) bool {
	return a.selects(name) && a.options(name).Mode == CDC
}

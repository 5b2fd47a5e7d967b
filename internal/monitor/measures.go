package monitor

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
)

// eventKinds tell of something that has happened, and not of how things stand.
var eventKinds = []project.AlertKind{project.SchemaChangeAlert, project.RejectsAlert, project.RecopyAlert}

// compare gives the rows and the events that an answer has beyond the last.
func (last sampleRow) compare(s project.Schedule, status *replicate.Status) (rows sink.Counts, events []Alert) {
	var horizon time.Time
	if last.Answered.IsZero() { // a sync may have run for years before it is first scheduled
		horizon = time.Now().Add(-24 * time.Hour)
	}
	changed := map[string]int{}
	for _, c := range status.SchemaChanges {
		if i, again := changed[c.Table]; !c.SeenAt.After(later(horizon, last.SchemaChanged)) {
			continue
		} else if again {
			events[i].Message += "; " + c.String()
		} else {
			changed[c.Table], events = len(events), append(events, ofTable(project.SchemaChangeAlert, s, c.Table).saying("%s", c))
		}
	}
	before := map[string]replicate.TableResult{}
	for _, t := range last.tables {
		before[t.Name] = t
	}
	for _, t := range status.Tables {
		more := gain(before[t.Name].Counts, t.Counts)
		if !last.Answered.IsZero() {
			rows = plus(rows, more)
		}
		if more.Rejected > 0 {
			events = append(events, ofTable(project.RejectsAlert, s, t.Name).saying("values that the target cannot hold were set aside: %d more, %d in all", more.Rejected, t.Rejected))
		}
		if !t.Recopy.Requested && t.Recopy.At.After(later(horizon, before[t.Name].Recopy.At)) {
			events = append(events, ofTable(project.RecopyAlert, s, t.Name).saying("it was copied again: %s", t.Recopy.Message))
		}
	}
	return rows, events
}

// hysteresis is the share of its threshold at which a measure clears, so that one that hovers there does not flap.
const hysteresis = 0.8

// judgeSamples leaves an alert as it is while its measure is unknown.
func (r *review) judgeSamples(ctx context.Context) error {
	rows, err := r.sampleRows(ctx, false)
	for _, s := range syncsOf(r.inForce) {
		last, limits := rows[keyOf(s)].sample, r.settings.For(s)
		retained, lag := ofSync(project.RetainedLogAlert, s), ofSync(project.LagAlert, s)
		r.watched[retained.key()], r.watched[lag.key()] = true, limits.Lag > 0 && r.whyInactive(s.Name) == ""
		switch {
		case last.Lag == nil && last.hasNoLog():
			r.clear(retained, "it has no place in a log now")
			r.clear(lag, "it has no place in a log now")
			continue
		case last.Lag == nil:
			continue
		case last.Lag.RetainedBytes > limits.RetainedLog:
			r.hold(retained.saying("the source retains %s of log for it, above %s; run it, or drop it, before that fills the source's disk",
				size(last.Lag.RetainedBytes), size(limits.RetainedLog)))
		case float64(last.Lag.RetainedBytes) <= hysteresis*float64(limits.RetainedLog):
			r.clear(retained, "the source retains "+size(last.Lag.RetainedBytes))
		}
		if r.watched[lag.key()] {
			r.judgeLag(lag, last, limits.Lag, r.health[s.Name].since)
		}
	}
	return err
}

// judgeLag takes two samples to start, since a sync that is well may have had no time to commit for the first.
func (r *review) judgeLag(a Alert, last sample, limit time.Duration, since time.Time) {
	unplanned := func(lag *replicate.Lag) float64 { return lag.Seconds - lag.PlannedSeconds }
	behind := words(time.Duration(last.Lag.Seconds * float64(time.Second)))
	switch {
	case unplanned(last.Lag) <= hysteresis*limit.Seconds():
		r.clear(a, "the lag is "+behind)
	case last.EarlierLag != nil && last.EarlierAt.After(since) && min(unplanned(last.Lag), unplanned(last.EarlierLag)) > limit.Seconds():
		r.hold(a.saying("the lag is %s, above %s, with %s of log to read", behind, words(limit), size(last.Lag.Bytes)))
	}
}

// hasNoLog tells a sync without one from one whose source did not answer, which has a warning.
func (s sample) hasNoLog() bool {
	return !s.At.IsZero() && s.Error == "" && s.Lag == nil && len(s.Warnings) == 0
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }

package monitor

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/store"
)

type family struct {
	*prometheus.Desc
	prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("millrace_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{gauge(name+"_total", help, labels...).Desc, prometheus.CounterValue}
}

var (
	buildInfo = gauge("build_info", "Always 1.", "version", "goversion")
	ready     = gauge("ready", "Whether this server takes runs.")

	runsEnded   = counter("runs", "Runs that have ended.", "kind", "status")
	runsRunning = gauge("runs_running", "Runs that are running.", "kind")
	queueDepth  = gauge("queue_depth", "Runs that wait to start.", "kind")

	lastSuccess    = gauge("schedule_last_success_timestamp_seconds", "When the schedule last succeeded, or was last seen to follow well; 0 if never.", "schedule")
	scheduleActive = gauge("schedule_active", "Whether the schedule is enabled and not paused.", "schedule")

	sampledAt     = gauge("sync_sample_timestamp_seconds", "When the sync was last sampled.", "environment", "sync")
	sampleSuccess = gauge("sync_sample_success", "Whether the last sample had an answer.", "environment", "sync")
	lastCommit    = gauge("sync_last_commit_timestamp_seconds", "When the sync last committed.", "environment", "sync")
	lagSeconds    = gauge("sync_lag_seconds", "How far the replica is behind the source's log, at the most.", "environment", "sync")
	lagBytes      = gauge("sync_lag_bytes", "Log that the sync has not read.", "environment", "sync")
	retainedBytes = gauge("sync_retained_log_bytes", "Log that the source keeps for the sync.", "environment", "sync")

	rowsEmitted   = counter("sync_rows_emitted", "Rows and changes that the source gave.", "environment", "sync", "table")
	rowsCommitted = counter("sync_rows_committed", "Rows written, after changes to one key were combined.", "environment", "sync", "table")
	rowsRejected  = counter("sync_rows_rejected", "Values set aside because the target cannot hold them.", "environment", "sync", "table")
	tableStatus   = gauge("sync_table_status", "1 for the table's status, and 0 for the others.", "environment", "sync", "table", "status")

	agentsConnected = gauge("agents_connected", "Agents that are connected to any server.")
	agentConnected  = gauge("agent_connected", "Whether the agent is connected to any server.", "agent")
	alertsOpen      = gauge("alerts_open", "Alerts that have started and not cleared.", "kind")
	alertsWaiting   = gauge("alerts_undelivered", "Starts and clearings of alerts that the channel has not been told.", "channel")
)

// scrape is a collector of values that have been read already, so that a failure of the store is an error of the request.
type scrape struct {
	*launch.Service
	Records
	metrics []prometheus.Metric
}

func (*scrape) Describe(chan<- *prometheus.Desc) {}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	for _, m := range s.metrics {
		out <- m
	}
}

// add takes labels that have come through YAML or JSON, and so are valid.
func (s *scrape) add(f family, value float64, labels ...string) {
	s.metrics = append(s.metrics, prometheus.MustNewConstMetric(f.Desc, f.ValueType, value, labels...))
}

// Metrics gives those of this moment. It reads no ended run and no step, and contacts no source.
func Metrics(ctx context.Context, service *launch.Service, version string) (prometheus.Gatherer, error) {
	s := &scrape{Service: service, Records: Records{service.History.DB}}
	s.add(buildInfo, 1, version, runtime.Version())
	s.add(ready, truth(s.Ready()))
	for _, read := range []func(context.Context) error{s.readRuns, s.readSchedules, s.readSyncs, s.readAgents, s.readAlerts} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(s, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry, nil
}

func (s *scrape) readRuns(ctx context.Context) error {
	type row struct {
		runSort
		total float64
	}
	rows, err := store.Collect(ctx, s.DB.Reader, func(r *row) []any { return []any{&r.kind, &r.status, &r.total} }, `SELECT kind, status, total FROM run_counts
		UNION ALL SELECT kind, 'queued', count(*) FROM runs WHERE status = 'queued' GROUP BY kind
		UNION ALL SELECT kind, 'running', count(*) FROM runs WHERE status = 'running' GROUP BY kind`)
	totals := map[runSort]float64{}
	for _, r := range rows {
		totals[r.runSort] = r.total
	}
	for _, kind := range []history.Kind{history.Job, history.Sync, history.Follow} { // with zeros, so that a first failure is an increase
		s.add(queueDepth, totals[runSort{kind, history.Queued}], string(kind))
		s.add(runsRunning, totals[runSort{kind, history.Running}], string(kind))
		for _, status := range []history.Status{history.Success, history.Failed, history.Cancelled, history.Skipped} {
			s.add(runsEnded, totals[runSort{kind, status}], string(kind), string(status))
		}
	}
	return err
}

func (s *scrape) readSchedules(ctx context.Context) error {
	tracks, err := s.tracks(ctx)
	succeeded := map[string]time.Time{}
	for _, t := range tracks {
		succeeded[t.name] = t.lastSuccess
	}
	stored, failure := s.History.Schedules(ctx)
	for _, schedule := range s.Schedules() {
		s.add(lastSuccess, seconds(succeeded[schedule.Name]), schedule.Name)
		s.add(scheduleActive, truth(schedule.Enabled && !stored[schedule.Name].Paused), schedule.Name)
	}
	return errors.Join(err, failure)
}

func (s *scrape) readSyncs(ctx context.Context) error {
	rows, err := s.sampleRows(ctx, true)
	for _, schedule := range syncsOf(s.Schedules()) {
		row, environment, file := rows[keyOf(schedule)], schedule.Environment, schedule.File
		if row.At.IsZero() {
			continue
		}
		s.add(sampledAt, seconds(row.At), environment, file)
		s.add(sampleSuccess, truth(row.Error == ""), environment, file)
		s.add(lastCommit, seconds(row.CommittedAt), environment, file)
		if lag := row.Lag; lag != nil {
			s.add(lagSeconds, lag.Seconds, environment, file)
			s.add(lagBytes, float64(lag.Bytes), environment, file)
			s.add(retainedBytes, float64(lag.RetainedBytes), environment, file)
		}
		for _, t := range row.tables {
			s.add(rowsEmitted, float64(t.Emitted), environment, file, t.Name)
			s.add(rowsCommitted, float64(t.Committed), environment, file, t.Name)
			s.add(rowsRejected, float64(t.Rejected), environment, file, t.Name)
			for _, status := range []sink.Status{sink.Copying, sink.CatchingUp, sink.Live, sink.Stale, sink.Dropped, sink.Ignored} {
				s.add(tableStatus, truth(t.Status == status), environment, file, t.Name, string(status))
			}
		}
	}
	return err
}

func (s *scrape) readAgents(ctx context.Context) error {
	agents, err := fleet.Roster{DB: s.DB}.List(ctx)
	var connected float64
	for _, agent := range agents {
		if is := truth(agent.Status == fleet.Connected); agent.Status != fleet.Revoked {
			s.add(agentConnected, is, agent.Name)
			connected += is
		}
	}
	s.add(agentsConnected, connected)
	return err
}

func (s *scrape) readAlerts(ctx context.Context) error {
	open, err := store.Column[project.AlertKind](ctx, s.DB.Reader, `SELECT kind FROM alerts WHERE cleared IS NULL`)
	counts := map[project.AlertKind]float64{}
	for _, kind := range open {
		counts[kind]++
	}
	for _, kind := range project.AlertKinds {
		s.add(alertsOpen, counts[kind], string(kind))
	}
	channels, failure := s.Channels(ctx, s.Project().Alerts)
	for _, c := range channels {
		s.add(alertsWaiting, float64(c.Waiting), c.Name)
	}
	return errors.Join(err, failure)
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func seconds(t time.Time) float64 { return float64(max(0, t.UnixMilli())) / 1000 }

package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/internal/monitor"
)

func (s *Server) addMonitoring() {
	const tag = "Monitoring"
	s.Handle(Route{Method: http.MethodGet, Path: "/metrics", Access: Viewer, ID: "metrics"}, failing(s.metrics))
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/alerts", Access: Viewer, ID: "list-alerts", Tag: tag, Summary: "List alerts, newest first"}, s.listAlerts)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/alerts/test", Access: Editor, ID: "test-alerts", Tag: tag, Summary: "Send a test through each channel of alerts"}, s.testAlerts)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/mail/test", Access: Editor, ID: "test-mail", Tag: tag, Summary: "Send a test with an environment's mail settings"}, s.testMail)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/syncs/{sync}/series", Access: Viewer, ID: "get-sync-series", Tag: tag, Summary: "Give a sync's lag and rows over time"}, s.syncSeries)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/sync-overview", Access: Viewer, ID: "get-sync-overview", Tag: tag, Summary: "Give each scheduled sync's last sample"}, s.syncOverview)
}

func (s *Server) monitored() monitor.Records { return monitor.Records{DB: s.Service.History.DB} }

func (s *Server) metrics(x *exchange) error {
	metrics, err := monitor.Metrics(x.request.Context(), s.Service, s.Version)
	if err != nil {
		return err
	}
	// Two tables whose names read alike must not take all metrics with them.
	options := promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn)}
	promhttp.HandlerFor(metrics, options).ServeHTTP(x, x.request)
	return nil
}

type alertPage struct {
	Alerts   []monitor.Alert        `json:"alerts"`
	Next     int64                  `json:"next,omitempty"`
	Channels []monitor.AlertChannel `json:"channels"`
}

func (s *Server) listAlerts(ctx context.Context, in *struct {
	State string `query:"state" enum:"open,cleared" doc:"Both by default"`
	Backwards
}) (*Reply[alertPage], error) {
	alerts, err := s.monitored().Alerts(ctx, monitor.Filter{State: monitor.State(in.State), Before: in.Before, Limit: in.Limit + 1})
	if err != nil {
		return nil, err
	}
	var p alertPage
	p.Alerts, p.Next = page(alerts, in.Limit, func(a monitor.Alert) int64 { return a.ID })
	p.Channels, err = s.monitored().Channels(ctx, s.Service.Project().Alerts)
	return reply(p, err)
}

type channelTests struct {
	Channels []monitor.ChannelTest `json:"channels"`
}

func (s *Server) testAlerts(ctx context.Context, _ *struct{}) (*Reply[channelTests], error) {
	env, err := monitor.Home(ctx, s.Service, "")
	if err != nil {
		return nil, err
	}
	tests, err := monitor.TryChannels(ctx, env)
	return reply(channelTests{tests}, err)
}

type mailTest struct {
	To          []string `json:"to" minItems:"1" maxItems:"20" nullable:"false"`
	Environment string   `json:"environment,omitempty" doc:"That of alerts by default"`
}

func (s *Server) testMail(ctx context.Context, in *struct{ Body mailTest }) (*Reply[monitor.ChannelTest], error) {
	Note(ctx, "to %q", in.Body.To)
	env, err := monitor.Home(ctx, s.Service, in.Body.Environment)
	if err != nil {
		return nil, err
	}
	return reply(monitor.TryMail(ctx, env, in.Body.To))
}

type syncSeries struct {
	Points []monitor.SeriesPoint `json:"points"`
}

func (s *Server) syncSeries(ctx context.Context, in *struct {
	SyncPath
	Step  string    `query:"step" enum:"minute,hour" default:"hour" doc:"Minutes are kept for a day, and hours for 90"`
	Since time.Time `query:"since" doc:"All that is kept by default"`
}) (*Reply[syncSeries], error) {
	file, err := s.findSync(in.Environment, in.Sync)
	if err != nil {
		return nil, err
	}
	points, err := s.monitored().Series(ctx, cmp.Or(in.Environment, s.Service.Project().EnvironmentNames()[0]), file, monitor.Step(in.Step), in.Since)
	return reply(syncSeries{orEmpty(points)}, err)
}

type syncOverviewList struct {
	Syncs []monitor.SyncOverview `json:"syncs"`
}

func (s *Server) syncOverview(ctx context.Context, _ *struct{}) (*Reply[syncOverviewList], error) {
	syncs, err := s.monitored().Overview(ctx, s.Service.Schedules())
	return reply(syncOverviewList{syncs}, err)
}

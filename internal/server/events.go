package server

import (
	"context"

	"github.com/millrace/millrace/internal/history"
)

func (s *Server) addEvents() {
	const tag = "Runs"
	RegisterStream(s, Route{Path: V1 + "/events", Access: Viewer, ID: "watch-runs", Tag: tag, Summary: "Hear of each run that is queued, starts, reports or ends"},
		map[string]any{"run": history.RunView{}}, s.watchRuns)
	RegisterStream(s, Route{Path: V1 + "/runs/{id}/events", Access: Viewer, ID: "watch-run", Tag: tag, Summary: "Hear all that a run has done and does, until it ends"},
		map[string]any{"run": history.RunView{}, "step": history.StepView{}, "log": history.Line{}}, s.watchRun)
}

func (s *Server) watchRuns(context.Context, *struct{}) (Feed, error) {
	return func(ctx context.Context, send Send) error {
		return s.Service.History.Watch(ctx, func(run history.Run) error { return send("run", run.View()) })
	}, nil
}

func (s *Server) watchRun(ctx context.Context, in *RunPath) (Feed, error) {
	_, err := s.Service.History.Run(ctx, in.ID)
	return func(ctx context.Context, send Send) error {
		var told history.Run
		return s.Service.History.Tail(ctx, in.ID, func(news history.News) error {
			for _, step := range news.Steps {
				if err := send("step", step.View(in.ID)); err != nil {
					return err
				}
			}
			for _, line := range news.Lines {
				if err := send("log", line); err != nil {
					return err
				}
			}
			if news.Run.Status == told.Status && news.Run.Report == told.Report {
				return nil
			}
			told = news.Run
			return send("run", told.View()) // last, so that a client which hears of the end has had all
		})
	}, err
}

package server

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/query"
	"github.com/millrace/millrace/internal/warehouse/merge"
)

type rejectList struct {
	Rejects []merge.Reject `json:"rejects" doc:"Oldest first"`
	Next    int            `json:"next,omitempty" doc:"To pass as after"`
}

// listRejects goes by the sync as it runs, like its other figures.
func (s *Server) listRejects(ctx context.Context, in *struct {
	SyncPath
	Table string `query:"table" doc:"As the sync's status names it; all by default"`
	After int    `query:"after" minimum:"0"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}) (*Reply[rejectList], error) {
	file, err := s.findSync(in.Environment, in.Sync)
	if err != nil {
		return nil, err
	}
	task, err := s.Service.Task(in.Environment, file)
	if err != nil {
		return nil, err
	}
	if agent := launch.AgentOf(s.Service.Schedules(), task.Environment, file); agent != "" {
		return nil, Errorf(http.StatusConflict, "%s runs at the agent %s, whose rows never come here; query _millrace.rejects in its warehouse", file, agent)
	}
	env, err := s.Service.Catalog.Environment(task.Project.With(task.Texts.Over(task.Project.Definitions)), task.Environment, s.Service.Secrets.Afresh(ctx))
	if err != nil {
		return nil, err
	}
	config, err := env.ReadSync(file)
	list := rejectList{Rejects: []merge.Reject{}}
	if err != nil || config.ToFiles { // which hold any value
		return reply(list, err)
	}
	err = s.inSession(ctx, config.To, func(b query.Browser) error {
		found, err := merge.Rejects(ctx, b.Conn, b.Dialect, config.Name, in.Table, in.After, in.Limit+1)
		if list.Rejects = orEmpty(found[:min(len(found), in.Limit)]); len(found) > in.Limit {
			list.Next = in.After + in.Limit
		}
		return err
	})
	return reply(list, err)
}

package server

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"slices"

	"github.com/millrace/millrace/internal/canvas"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/settings"
	"github.com/millrace/millrace/internal/workspace"
)

func (s *Server) addSettings() {
	route := func(method, path, id, summary string) Route {
		return Route{Method: method, Path: V1 + path, Access: Editor, ID: id, Tag: "Settings", Summary: summary}
	}
	const connection, mail, schedule, variable = "/connections/{name}", "/mail", "/schedules/{name}", "/environments/{environment}/variables/{name}"
	Register(s, route(http.MethodGet, "/settings", "get-settings", "Read the connections, mail, schedules and variables in millrace.yaml"), s.readSettings)
	Register(s, route(http.MethodPut, connection, "set-connection", "Add or replace a connection"), s.setConnection)
	Register(s, route(http.MethodDelete, connection, "delete-connection", "Remove a connection"), s.deleteConnection)
	Register(s, route(http.MethodPost, connection+"/test", "try-connection", "Sign in with a connection's form, and save nothing"), s.tryConnection)
	Register(s, route(http.MethodPut, mail, "set-mail", "Replace the settings for mail"), s.setMail)
	Register(s, route(http.MethodDelete, mail, "delete-mail", "Remove the settings for mail"), s.deleteMail)
	Register(s, route(http.MethodPut, "/alerts/mail", "set-alert-recipients", "Say to whom alerts are mailed"), s.setAlertRecipients)
	Register(s, route(http.MethodPut, schedule, "set-schedule", "Add or replace a schedule"), s.setSchedule)
	Register(s, route(http.MethodDelete, schedule, "delete-schedule", "Remove a schedule"), s.deleteSchedule)
	Register(s, route(http.MethodPut, variable, "set-variable", "Add or replace an environment's variable"), s.setVariable)
	Register(s, route(http.MethodDelete, variable, "delete-variable", "Remove an environment's variable"), s.deleteVariable)
}

type settingsDocument struct {
	Version string `json:"version,omitempty" doc:"Of millrace.yaml, if there is one"`
	settings.Settings
	SourceTypes    []string `json:"sourceTypes" doc:"The types of connection that this build reads from"`
	WarehouseTypes []string `json:"warehouseTypes"`
}

type settingsReply = Versioned[settingsDocument]

func (s *Server) openSettings(ctx context.Context, file workspace.File, err error) (*settings.File, error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return settings.Open(s.files().Dir, file.Contents, s.Service.Secrets.Afresh(ctx))
}

func (s *Server) showSettings(ctx context.Context, file workspace.File, err error) (*settingsReply, error) {
	opened, err := s.openSettings(ctx, file, err)
	if err != nil {
		return nil, err
	}
	all, err := opened.Read()
	sources, warehouses := slices.Sorted(maps.Keys(s.Service.Catalog.Sources)), slices.Sorted(maps.Keys(s.Service.Catalog.Warehouses))
	return versioned(file.Version, settingsDocument{file.Version, all, orEmpty(sources), orEmpty(warehouses)}, err)
}

func (s *Server) readSettings(ctx context.Context, _ *struct{}) (*settingsReply, error) {
	file, err := s.files().Read(project.FileName)
	return s.showSettings(ctx, file, err)
}

// Preconditions are optional for a setting, since a change to one leaves the others as they are by then.
type Preconditions struct {
	IfMatch
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuses to replace a setting that is there"`
}

// changeSetting makes a change at the place of some keys in an environment, or for a blank one in the project.
func (s *Server) changeSetting(ctx context.Context, when Preconditions, environment string, keys []string, change func(*settings.File, settings.Place) error) (*settingsReply, error) {
	if environment != "" {
		Note(ctx, "in %s", environment)
	}
	saved, err := s.files().Update(project.FileName, cmp.Or(when.version(), workspace.Any), func(old workspace.File) ([]byte, error) {
		file, err := s.openSettings(ctx, old, nil)
		if err != nil {
			return nil, err
		}
		at, err := file.Place(environment, keys...)
		if err != nil {
			return nil, err
		} else if when.IfNoneMatch != "" && file.Has(at) {
			return nil, Errorf(http.StatusPreconditionFailed, "%q exists; choose another name", at[len(at)-1])
		}
		if err := change(file, at); err != nil {
			return nil, err
		}
		text, err := file.Text()
		if err != nil {
			return nil, err
		}
		return text, file.StorePasswords(ctx)
	})
	if err != nil {
		return nil, err
	}
	return s.showSettings(ctx, saved, nil)
}

// Owner is the part of an input that says whose setting it is.
type Owner struct {
	Preconditions
	Environment string `query:"environment" doc:"For that environment's own, in place of the project's"`
}

// ConnectionPath is the part of an input that names a connection.
type ConnectionPath struct {
	Name string `path:"name"`
	Owner
}

func (s *Server) setConnection(ctx context.Context, in *struct {
	ConnectionPath
	Body settings.Connection
}) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"connections", in.Name},
		func(file *settings.File, at settings.Place) error { return file.SetConnection(at, in.Body) })
}

func (s *Server) deleteConnection(ctx context.Context, in *ConnectionPath) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"connections", in.Name}, (*settings.File).Delete)
}

func (s *Server) tryConnection(ctx context.Context, in *struct {
	Name string `path:"name"`
	InEnvironment
	Agent string `query:"agent" doc:"The one that is to connect, in place of the server"`
	Body  settings.Connection
}) (*Reply[connectionVerdict], error) {
	read, err := s.files().Read(project.FileName)
	file, err := s.openSettings(ctx, read, err)
	if err != nil {
		return nil, err
	}
	url, err := file.TrialURL(in.Environment, in.Name, in.Body)
	if err != nil {
		return nil, err
	}
	return s.testSource(ctx, &struct{ Body connectionChoice }{connectionChoice{URL: url, Environment: in.Environment, Agent: in.Agent}})
}

func (s *Server) setMail(ctx context.Context, in *struct {
	Owner
	Body settings.Mail
}) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"mail"},
		func(file *settings.File, at settings.Place) error { return file.SetMail(at, in.Body) })
}

func (s *Server) deleteMail(ctx context.Context, in *Owner) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"mail"}, (*settings.File).Delete)
}

type recipients struct {
	To []string `json:"to" nullable:"false" doc:"Empty for no mail"`
}

func (s *Server) setAlertRecipients(ctx context.Context, in *struct {
	Preconditions
	Body recipients
}) (*settingsReply, error) {
	Note(ctx, "to %q", in.Body.To)
	return s.changeSetting(ctx, in.Preconditions, "", []string{"alerts", "mail"},
		func(file *settings.File, at settings.Place) error { return file.SetRecipients(at, in.Body.To) })
}

func (s *Server) setSchedule(ctx context.Context, in *struct {
	SchedulePath
	Preconditions
	Body settings.ScheduleKeys
}) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, "", []string{"schedules", in.Name}, func(file *settings.File, at settings.Place) error {
		return file.SetSchedule(at, in.Body, func(path string) error {
			_, err := s.files().Read(path)
			return err
		})
	})
}

func (s *Server) deleteSchedule(ctx context.Context, in *struct {
	SchedulePath
	Preconditions
}) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, "", []string{"schedules", in.Name}, (*settings.File).Delete)
}

// VariablePath is the part of an input that names an environment's variable.
type VariablePath struct {
	Environment string `path:"environment"`
	Name        string `path:"name"`
	Preconditions
}

func (s *Server) setVariable(ctx context.Context, in *struct {
	VariablePath
	Body canvas.Variable
}) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"variables", in.Name},
		func(file *settings.File, at settings.Place) error { return file.SetVariable(at, in.Body) })
}

func (s *Server) deleteVariable(ctx context.Context, in *VariablePath) (*settingsReply, error) {
	return s.changeSetting(ctx, in.Preconditions, in.Environment, []string{"variables", in.Name}, (*settings.File).Delete)
}

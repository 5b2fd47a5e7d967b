package orchestrate

import (
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/mail"
	"github.com/millrace/millrace/internal/sink"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/storage"
)

// Services are the parts of the environment that components reach for. Each
// function resolves its secrets only when it is called.
type Services struct {
	// Dir is where the paths of data start. Blank means the folder of the step's job.
	Dir string
	// Environ is the process's environment, as NAME=VALUE.
	Environ []string
	Secret  func(name string) (string, error)
	// Connection resolves a connection's name, or a URL.
	Connection func(nameOrURL string) (endpoint.Endpoint, error)
	// API describes one resource of a profile, in the endpoint's webapi.Settings.
	API func(profile, resource string, pathParams map[string]string) (endpoint.Endpoint, error)
	// Source connects to an operational database.
	Source source.Opener
	// Warehouse says where the run's warehouse is.
	Warehouse func() (endpoint.Endpoint, error)
	// Sink opens it for the replication engine.
	Sink sink.Opener
	// Mail fills the gaps in a component's mail settings.
	Mail func(own mail.Settings) (mail.Settings, error)
	// Cloud acts with the environment's cloud credentials.
	Cloud cloud.Client
	// Buckets puts other folders in the place of those that jobs name.
	Buckets storage.Map
	// Sandbox, if set, takes what steps write to files, and keeps them offline.
	Sandbox *storage.Sandbox
}

// Storage reaches the data files that a step names.
func (s *Step) Storage() storage.Store {
	return storage.Store{Dir: s.Dir(), Buckets: s.Services.Buckets, Cloud: s.Services.Cloud, Sandbox: s.Services.Sandbox}
}

// Dir is where a step's paths of data start. A library's are its own.
func (s *Step) Dir() string {
	if s.Services.Dir != "" && s.Files == s.run.runner.Files {
		return s.Services.Dir
	}
	return s.Files.Abs(".")
}

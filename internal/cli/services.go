package cli

import (
	"context"

	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/source"
)

// services gives components their view of an environment.
func (a *app) services(env *project.Environment) orchestrate.Services {
	return orchestrate.Services{
		Environ: a.Environ,
		Secret: func(name string) (string, error) {
			value, err := env.Secrets.Get(name)
			return value.Reveal(), err
		},
		Connection: func(nameOrURL string) (endpoint.Endpoint, error) { return env.Endpoint(nameOrURL, env.Project.Dir) },
		Source: func(ctx context.Context, at endpoint.Endpoint) (source.Source, error) {
			open, err := connector(a.catalog.Sources, "source", at)
			if err != nil {
				return nil, err
			}
			return open(ctx, at)
		},
		API:       env.APIResource,
		Warehouse: env.Warehouse,
		Mail:      env.Mail,
		Cloud:     a.catalog.cloudClient(env),
		Buckets:   env.Jobs.Buckets,
	}
}

package cli

import (
	"cmp"
	"context"

	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
)

// deputy is a launch.Handover that opens the history only when a sync is to be run.
type deputy struct {
	launch.Handover
	app     *app
	project *project.Project
}

func (a *app) newDeputy(p *project.Project, environment string) deputy {
	return deputy{launch.Handover{Schedules: launch.InForce(p), Environment: cmp.Or(environment, p.EnvironmentNames()[0]), By: whoAmI()}, a, p}
}

func (d deputy) CatchUp(ctx context.Context, file string, tell func(string)) (*replicate.Result, error) {
	if runs, err := d.app.pastHistory(ctx, d.project); err == nil { // a sync needs none
		defer runs.Close()
		d.History = runs
	}
	return d.Handover.CatchUp(ctx, file, tell)
}

// handToServer reports whether the work was a server's.
func (a *app) handToServer(ctx context.Context, file string) (handed bool, _ error) {
	p, broken := project.Load(a.absolute(a.projectDir))
	if broken != nil {
		return false, broken
	}
	result, err := a.newDeputy(p, a.environmentName).CatchUp(ctx, a.storedJobPath(p, file), a.console.Notice)
	if result == nil {
		return false, nil
	}
	return true, cmp.Or(err, a.printResult(result))
}

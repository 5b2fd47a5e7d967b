package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/fleet"
	"github.com/millrace/millrace/internal/history"
	"github.com/millrace/millrace/internal/launch"
	"github.com/millrace/millrace/internal/monitor"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/queue"
)

const adminPasswordVariable = "MILLRACE_ADMIN_PASSWORD"

type serveFlags struct {
	workers      int
	lease, drain time.Duration
	logFormat    logFormat
	http         httpFlags
	// ready, if set, is called once the port is taken and the accounts are open.
	ready func(context.Context, *front) error
}

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the project's schedules, and serve the designer and the API",
		Example: "  millrace serve\n  millrace serve --store 'postgres://millrace:${secret.store}@db.example.com/millrace'",
		Args:    arguments(0, 0, "no arguments"),
	}
	var f serveFlags
	f.declare(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), f) }
	return command
}

func (f *serveFlags) declare(flags *pflag.FlagSet) {
	flags.IntVar(&f.workers, "workers", launch.DefaultWorkers, "let `N` jobs go on at once, and as many syncs beside those that are followed")
	flags.DurationVar(&f.lease, "lease", history.DefaultLease, "with --store, the `TIME` after which other servers take over from one that is silent")
	flags.DurationVar(&f.drain, "drain", launch.DefaultDrain, "the `TIME` that runs get to end by themselves when the server stops")
	f.logFormat.declare(flags)
	f.http.declare(flags)
}

func (f serveFlags) check() error {
	switch {
	case f.workers < 1 || f.workers > project.MaxThreads:
		return fault.Usagef("--workers must be from 1 to %d", project.MaxThreads)
	case f.lease < time.Second:
		return fault.Usagef("--lease must be 1s or more")
	}
	return nil
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	log, err := a.newLog(f.logFormat)
	if err != nil {
		return err
	}
	p, err := a.servedProject()
	if err != nil {
		return err
	}
	web, err := a.listen(f.http)
	if err != nil {
		return err
	}
	defer web.listener.Close()
	runs, err := a.openHistory(ctx, p)
	if err != nil {
		return err
	}
	defer runs.Close()
	if err := a.noteStore(p, runs.DB); err != nil {
		return fmt.Errorf("%w; the project's folder must be writable", err)
	}
	service, err := launch.New(launch.Config{
		Dir: p.Dir, Catalog: a.catalog, History: runs, Secrets: a.secrets, Log: log,
		Workers: f.workers, Lease: f.lease, Drain: f.drain, Look: launch.DefaultLook,
		Environ: slices.DeleteFunc(slices.Clone(a.Environ), func(pair string) bool { // a job's scripts have no business with these
			return strings.HasPrefix(pair, adminPasswordVariable+"=") || strings.HasPrefix(pair, storeVariable+"=") || strings.HasPrefix(pair, oidcSecretVariable+"=")
		}),
	})
	if err != nil {
		return err
	}
	if err := a.openAccounts(ctx, web, service); err != nil {
		return err
	}
	web.Fleet = &fleet.Hub{Roster: fleet.Roster{DB: runs.DB}, Service: service}
	web.AgentByToken = web.Fleet.ByToken
	log.Info("serving", "url", web.url(), "project", p.Name, "schedules", len(service.Schedules()), "store", runs.DB.Name, "version", version())
	if f.ready != nil {
		if err := f.ready(ctx, web); err != nil {
			return err
		}
	}
	var lost error
	err = web.answerDuring(ctx, func(ctx context.Context) {
		ctx, stop := context.WithCancel(ctx)
		var parts sync.WaitGroup
		defer parts.Wait()
		parts.Go(func() { queue.Run(ctx, service) })
		parts.Go(func() { monitor.Run(ctx, service, monitor.DefaultPace) })
		parts.Go(func() { web.Fleet.MindAbsent(ctx) })
		lost = service.Run(ctx)
		stop()
	})
	log.Info("stopped")
	return cmp.Or(lost, err)
}

package cli

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/lineage"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/sink"
)

func (a *app) lineageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lineage [TABLE[.COLUMN]]",
		Short: "Show where columns come from, through syncs and jobs",
		Long: "Traces each column of a table, or of the whole project, back to its sources, and\n" +
			"lists what cannot be traced. It runs nothing and changes nothing.",
		Args: arguments(0, 1, "at most one table or column"),
	}
	var flags jobFlags
	flags.addTo(command)
	downstream := command.Flags().Bool("downstream", false, "show what is made of the columns instead")
	command.RunE = func(command *cobra.Command, args []string) error {
		graph, err := a.traceProject(command.Context(), &flags)
		if err != nil {
			return err
		}
		direction := lineage.Direction(*downstream)
		start := graph.Ends(direction)
		if len(args) > 0 {
			if start, err = graph.Find(args[0]); err != nil {
				return err
			}
			graph = graph.Around(start, direction)
		}
		if a.json {
			return a.printJSON(struct {
				outcome
				lineage.Graph
			}{outcomeOf(nil), lineage.Graph{Nodes: orEmpty(graph.Nodes), Edges: orEmpty(graph.Edges), Untraced: orEmpty(graph.Untraced), Assumed: orEmpty(graph.Assumed)}})
		}
		a.printLineage(graph, start, direction)
		return nil
	}
	return command
}

func (a *app) traceProject(ctx context.Context, flags *jobFlags) (*lineage.Graph, error) {
	a.assumeSecrets(false)
	env, err := a.jobEnvironment()
	if err != nil {
		return nil, err
	}
	at, err := env.Warehouse()
	if err != nil {
		return nil, err
	}
	p := lineage.Project{Runner: a.newRunner(env, nil)}
	if p.Dialect, err = dialect.Named(at.Scheme); err != nil {
		return nil, err
	}
	if p.Variables, err = flags.apply(p.Runner); err != nil {
		return nil, err
	}
	files, err := a.filesIn(env, nil, job.Orchestration.Extension(), job.Transformation.Extension(), syncExtension)
	if err != nil {
		return nil, err
	}
	online, release, err := a.holdWarehouse(ctx, env)
	if err != nil {
		return nil, err
	}
	defer release()
	p.Online = online
	for _, file := range files {
		if strings.HasSuffix(file, syncExtension) {
			p.Syncs = append(p.Syncs, a.recallSync(ctx, env, file, at))
		} else {
			p.Jobs = append(p.Jobs, file)
		}
	}
	return p.Trace(ctx)
}

// recallSync reads a sync's bookkeeping from its target, and leaves its source alone.
func (a *app) recallSync(ctx context.Context, env *project.Environment, path string, warehouse endpoint.Endpoint) lineage.Sync {
	recalled := lineage.Sync{Path: path}
	sync, err := a.catalog.ReadSync(env, path, a.console)
	if recalled.Err = err; err != nil {
		return recalled
	}
	if recalled.Source = env.ConnectionName(sync.From); sync.To.String() != warehouse.String() {
		recalled.Target = env.ConnectionName(sync.To)
	}
	target, err := sync.OpenSink(ctx, sync.To, sink.Options{})
	if err == nil {
		recalled.State, err = target.Read(ctx, sync.Name)
		err = errors.Join(err, target.Close())
	}
	if !errors.Is(err, fs.ErrNotExist) {
		recalled.Err = err
	}
	return recalled
}

func (a *app) printLineage(graph *lineage.Graph, start []*lineage.Node, direction lineage.Direction) {
	lines := graph.Tree(start, direction)
	if lines == nil {
		lines = []string{"No column could be traced."}
	}
	// Upstream, the tree shows the gaps that concern one column.
	gaps := slices.DeleteFunc(slices.Clone(graph.Untraced), func(r lineage.Remark) bool { return r.Node != "" && direction == lineage.Upstream })
	list := func(title string, remarks []lineage.Remark) {
		if len(remarks) > 0 {
			lines = append(lines, "", title)
		}
		for _, r := range remarks {
			lines = append(lines, "  "+r.String()+": "+strings.TrimPrefix(r.Node+": "+r.Reason, ": "))
		}
	}
	list("Not traced:", gaps)
	list("Traced with the defaults of variables:", graph.Assumed)
	for _, line := range lines {
		a.printf("%s\n", visible(line))
	}
}

package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/lineage"
	"github.com/millrace/millrace/internal/workbench"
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
		direction := lineage.Direction(*downstream)
		graph, start, err := a.trace(command.Context(), &flags, strings.Join(args, ""), direction)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(struct {
				outcome
				*lineage.Graph
			}{outcomeOf(nil), graph})
		}
		a.printLineage(graph, start, direction)
		return nil
	}
	return command
}

func (a *app) trace(ctx context.Context, flags *jobFlags, name string, direction lineage.Direction) (*lineage.Graph, []*lineage.Node, error) {
	a.assumeSecrets(false)
	bench, err := a.bench(flags)
	if err != nil {
		return nil, nil, err
	}
	files, err := a.filesIn(bench.Env, nil, job.Orchestration.Extension(), job.Transformation.Extension(), workbench.SyncExtension)
	if err != nil {
		return nil, nil, err
	}
	return bench.Trace(ctx, files, name, direction)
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

package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/workbench"
)

type sampleFlags struct {
	jobFlags
	limit  int64
	count  bool
	format string
}

func (a *app) sampleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sample JOB COMPONENT",
		Short:   "Show or count the rows of a transformation's component",
		Long:    "Reads the rows that a component gives, and writes nothing. Mistakes elsewhere in\nthe job do not matter.",
		Example: "  millrace sample revenue.tran.yaml Totals --limit 5\n  millrace sample revenue.tran.yaml Totals --count",
		Args:    arguments(2, 2, "a transformation file and a component's name"),
	}
	var flags sampleFlags
	flags.addTo(command)
	command.Flags().Int64Var(&flags.limit, "limit", 20, "show at most `N` rows")
	command.Flags().BoolVar(&flags.count, "count", false, "print the number of all rows instead")
	command.Flags().StringVar(&flags.format, "format", "table", "the `FORMAT`: table, csv or json")
	command.RunE = func(command *cobra.Command, args []string) error {
		if flags.limit < 0 {
			return fault.Usagef("--limit must be 0 or more")
		}
		if !a.json {
			_, err := a.sample(command.Context(), args[0], args[1], flags, a.Stdout)
			return err
		}
		return a.sampleAsDocument(command.Context(), args[0], args[1], flags)
	}
	return command
}

// sampleAsDocument always has the count.
func (a *app) sampleAsDocument(ctx context.Context, path, component string, flags sampleFlags) error {
	var rows bytes.Buffer
	flags.format = "json"
	sampled, err := a.sample(ctx, path, component, flags, &rows)
	if err != nil {
		return err
	}
	columns := make([]workbench.ColumnReport, len(sampled.Columns))
	for i, c := range sampled.Columns {
		columns[i] = workbench.ColumnReport{Name: c.Name, Type: c.Type.Native}
	}
	return a.printJSON(struct {
		outcome
		Columns []workbench.ColumnReport `json:"columns"`
		Rows    json.RawMessage          `json:"rows"`
		Count   int64                    `json:"count"`
	}{outcomeOf(nil), columns, rows.Bytes(), sampled.Count})
}

func (a *app) sample(ctx context.Context, path, component string, flags sampleFlags, to io.Writer) (sampled orchestrate.Sampled, err error) {
	start, err := formatNamed(flags.format)
	if err != nil {
		return sampled, err
	}
	bench, err := a.bench(&flags.jobFlags)
	if err != nil {
		return sampled, err
	}
	run, err := bench.Runner.Open(a.locate(bench.Env, path), bench.Variables)
	if err != nil {
		return sampled, err
	}
	printer := rowPrinter{out: bufio.NewWriter(to), start: start}
	sample := orchestrate.Sample{Component: component, Limit: flags.limit, Count: flags.count || a.json, Emit: printer.write}
	if flags.count {
		sample.Limit = 0
	}
	if sampled, err = run.Sample(ctx, sample); err != nil {
		return sampled, err
	}
	if flags.count && !a.json {
		a.printf("%d\n", sampled.Count)
		return sampled, nil
	}
	return sampled, errors.Join(printer.end(sampled.Columns), printer.out.Flush())
}

package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/demo"
)

const defaultDemoDir = "millrace-demo"

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Make a sample project and run it; needs no server",
		Long: "Writes a sample project into DIR (default: " + defaultDemoDir + "), runs its job and shows the result.\n" +
			"Running it again keeps your edits.",
		Args: arguments(0, 1, "at most one folder"),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				a.projectDir = args[0]
			}
			a.projectDir = cmp.Or(a.projectDir, defaultDemoDir)
			return a.runDemo(command.Context())
		},
	}
}

func (a *app) runDemo(ctx context.Context) error {
	dir := a.absolute(a.projectDir)
	if err := demo.Write(ctx, dir); err != nil {
		return err
	}
	a.console.Notice("Running " + filepath.Join(a.projectDir, demo.Job) + ": it copies a SQLite shop into DuckDB and builds a star schema.\n")
	result, err := a.runJob(ctx, filepath.Join(dir, demo.Job), runFlags{})
	if a.json {
		return cmp.Or(err, a.printJSON(result))
	}
	if err != nil {
		return err
	}
	a.printf("\nRevenue by category:\n\n")
	if err := a.runQuery(ctx, sqlFlags{script: demo.Query, format: "table"}, a.Stdout); err != nil {
		return err
	}
	a.printNextSteps()
	return nil
}

func (a *app) printNextSteps() {
	const byCountry = "SELECT country, sum(amount) AS revenue FROM mart.fact_sales " +
		"JOIN mart.dim_customer ON id = customer_id GROUP BY 1 ORDER BY 2 DESC"
	inProject := func(file string) string { return filepath.Join(a.projectDir, file) }
	a.printf("\nTry next:\n")
	for _, step := range []struct{ purpose, command string }{
		{"Ask the warehouse something else", a.commandLine("sql", byCountry)},
		{"See the SQL that the transformation runs", a.commandLine("compile", inProject(demo.Transformation))},
		{"Edit " + inProject(demo.Transformation) + ", then run the job again", a.commandLine("run", inProject(demo.Job))},
		{"See how the sync stands", a.commandLine("status", inProject(demo.Sync))},
		{"Start a project for your own database", a.Program + " init my-project"},
	} {
		a.printf("\n  # %s\n  %s\n", step.purpose, step.command)
	}
}

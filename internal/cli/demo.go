package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/millrace/millrace/internal/account"
	"github.com/millrace/millrace/internal/demo"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/server"
)

const defaultDemoDir = "millrace-demo"

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Make a sample project and run it; needs no server",
		Long: "Writes a sample project into DIR (default: " + defaultDemoDir + "), runs its job and shows the result.\n" +
			"Running it again keeps your edits.",
		Args: arguments(0, 1, "at most one folder"),
	}
	serve := command.Flags().Bool("serve", false, "then serve the project, and print a link to the designer")
	listen := command.Flags().String("listen", "", "with --serve, answer at `ADDR` (default "+defaultListen+", or else a free port)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			a.projectDir = args[0]
		}
		a.projectDir = cmp.Or(a.projectDir, defaultDemoDir)
		switch {
		case *serve && a.json:
			return fault.Usagef("--serve does not end, so it has no result for --json; leave one out")
		case *listen != "" && !*serve:
			return fault.Usagef("--listen needs --serve")
		}
		if err := a.runDemo(command.Context()); err != nil || a.json {
			return err
		} else if *serve {
			return a.serveDemo(command.Context(), *listen)
		}
		a.printNextSteps()
		return nil
	}
	return command
}

func (a *app) serveDemo(ctx context.Context, listen string) error {
	var f serveFlags
	f.declare(pflag.NewFlagSet("", pflag.ContinueOnError)) // for the defaults
	if f.http.listen = cmp.Or(listen, defaultListen); listen == "" && !isFree(defaultListen) {
		f.http.listen = "127.0.0.1:0"
	}
	f.ready = func(ctx context.Context, w *front) error {
		link, err := server.SignInLink(ctx, w.Accounts, w.url(), account.FirstAdmin, "/design/"+demo.Job)
		if err != nil {
			return fmt.Errorf("%w; run millrace serve in %s, and sign in as another user", err, a.projectDir)
		}
		a.printf("\nOpen the designer. The link signs you in once; Ctrl-C stops the server.\n\n  %s\n\n", link)
		return nil
	}
	return a.serve(ctx, f)
}

func isFree(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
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
	return a.runQuery(ctx, sqlFlags{script: demo.Query, format: "table"}, a.Stdout)
}

func (a *app) printNextSteps() {
	const byCountry = "SELECT country, sum(amount) AS revenue FROM mart.fact_sales " +
		"JOIN mart.dim_customer ON id = customer_id GROUP BY 1 ORDER BY 2 DESC"
	inProject := func(file string) string { return filepath.Join(a.projectDir, file) }
	a.printf("\nTry next:\n")
	for _, step := range []struct{ purpose, command string }{
		{"Open it in the designer", a.commandLine("demo", "--serve")},
		{"Ask the warehouse something else", a.commandLine("sql", byCountry)},
		{"See the SQL that the transformation runs", a.commandLine("compile", inProject(demo.Transformation))},
		{"Edit " + inProject(demo.Transformation) + ", then run the job again", a.commandLine("run", inProject(demo.Job))},
		{"See how the sync stands", a.commandLine("status", inProject(demo.Sync))},
		{"Start a project for your own database", a.Program + " init my-project"},
	} {
		a.printf("\n  # %s\n  %s\n", step.purpose, step.command)
	}
}

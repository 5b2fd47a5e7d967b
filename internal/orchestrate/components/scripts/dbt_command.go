package scripts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/scripts/dbt"
)

var dbtCommand = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "commands-for-dbt-core", Kind: job.Orchestration, Title: "Commands for dbt Core",
		Help: "Runs one command of this machine's `dbt` on the environment's warehouse. See [Scripts](scripts.md#dbt).",
		Fields: []job.Field{
			{Key: "command", Type: job.Script, Required: true, Help: "Such as `dbt build --select orders`."},
			{Key: "dbtUrl", Locates: true, Help: "A Git repository to clone. Left out, the dbt project is in this project."},
			{Key: "branch", Locates: true, Help: "The branch or tag to clone. Left out, the repository's default."},
			{Key: "userName", Help: "The user for the repository."},
			{Key: "gitPassword", Type: job.Secret, Help: "That user's password or token."},
			{Key: "gitFolderPath", Locates: true, Help: "The folder with `dbt_project.yml`. Left out, the top one."},
			{Key: "mapDbtEnvironmentVariables", Type: job.Rows, Help: "Environment variables for dbt.", Cells: []job.Field{
				{Key: "name", Required: true}, {Key: "value"},
			}},
			{Key: "profileConfig", Type: job.Rows, Help: "Keys for the generated profile's target, such as `schema` or `threads`.", Cells: []job.Field{
				{Key: "key", Required: true}, {Key: "value", Locates: true}, // dbt reads a profile as a template
			}},
			{Key: "config", Type: job.Unsupported, Help: "Use `flags` in `dbt_project.yml`."},
		},
	},
	Check: checkDbt,
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		printed, err := runDbt(ctx, s)
		return outcome(ctx, err, printed)
	},
}

// checkDbt leaves the dbt project alone, since an earlier step may fetch it.
func checkDbt(s *orchestrate.Step) error {
	if _, err := dbt.Arguments(s.Text("command"), rehearsal(s).eval, s.Expansion.Raw()); err != nil {
		return about(s, "command", err)
	}
	_, err := mappedEnvironment(s)
	return err
}

func runDbt(ctx context.Context, s *orchestrate.Step) (string, error) {
	in, err := dbtInvocation(s)
	if err != nil {
		return "", err
	}
	in.Command.Dir = s.Files.Abs(s.Text("gitFolderPath"))
	if in.Fresh {
		clone, err := os.MkdirTemp("", "millrace-dbt-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(clone)
		if err := cloneDbtProject(ctx, s, clone); err != nil {
			return "", err
		}
		in.Command.Dir = filepath.Join(clone, s.Text("gitFolderPath"))
	}
	if in.Warehouse.Path != "" {
		done, err := s.ReleaseWarehouse()
		if err != nil {
			return "", fmt.Errorf("dbt needs the DuckDB file to itself, but %w", err)
		}
		defer done()
	}
	return in.Run(ctx)
}

func dbtInvocation(s *orchestrate.Step) (in dbt.Invocation, err error) {
	if in.Command, err = (program{name: "dbt", override: "MILLRACE_DBT"}).command(s); err != nil {
		return in, err
	}
	if in.Command.Args, err = dbt.Arguments(s.Text("command"), s.Expansion.Scope.Eval, s.Expansion.Raw()); err != nil {
		return in, about(s, "command", err)
	}
	// Quotes are no help here: dbt reads YAML in them, and pastes what it finds into SQL.
	if err := refusePasted(s, "among dbt's arguments", "have the job choose the arguments with an if", func(eval func(string) (string, error)) string {
		marked, _ := dbt.Arguments(s.Text("command"), eval, s.Expansion.Raw()) // it has just succeeded
		return strings.Join(marked, " ")
	}); err != nil {
		return in, about(s, "command", err)
	}
	mapped, err := mappedEnvironment(s)
	if err != nil {
		return in, err
	}
	in.Command.Env = in.Command.Env.With(mapped...)
	in.Fresh, in.Settings = s.Text("dbtUrl") != "", map[string]string{}
	for _, row := range s.Rows("profileConfig") {
		in.Settings[row.Text("key")] = row.Text("value")
	}
	in.Warehouse, err = s.Services.Warehouse()
	return in, err
}

func mappedEnvironment(s *orchestrate.Step) (entries []string, err error) {
	for _, row := range s.Rows("mapDbtEnvironmentVariables") {
		if strings.ContainsAny(row.Text("name"), "= \t\n") {
			return nil, row.Errorf("name", "%q cannot be the name of an environment variable", row.Text("name"))
		}
		entries = append(entries, row.Text("name")+"="+row.Text("value"))
	}
	return entries, nil
}

func cloneDbtProject(ctx context.Context, s *orchestrate.Step, dir string) error {
	git, err := program{name: "git"}.command(s)
	if err != nil {
		return err
	}
	repository := dbt.Repository{URL: s.Text("dbtUrl"), Branch: s.Text("branch"), User: s.Text("userName"), Password: s.Text("gitPassword")}
	return repository.Clone(ctx, git, dir)
}

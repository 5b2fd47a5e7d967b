package scripts

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/scripts/python"
)

const (
	inComponent = "Component"
	inFile      = "File"
)

var pythonPushdown = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "python-pushdown", Kind: job.Orchestration, Title: "Python Pushdown", AssignsAny: true,
		Help: "Runs a script like `python-script`, on this machine, and gives it a `session` whose `sql` method reaches the " +
			"warehouse. The rest of Snowpark is refused. See [Scripts](scripts.md#python-pushdown).",
		Fields: []job.Field{
			{Key: "scriptLocation", Default: inComponent, Choices: []job.Choice{{inComponent}, {inFile}}, Help: "Where the script is."},
			{Key: "pythonScript", Type: job.Script, Required: true, Unless: job.Condition{Key: "scriptLocation", Is: inFile}, Help: "The script."},
			{Key: "scriptFile", Locates: true, Required: true, Unless: job.Condition{Key: "scriptLocation", Is: inComponent}, Help: "The script's file in the project."},
			{Key: "scriptTimeout", Type: job.Integer, Help: "The seconds after which the script is stopped."},
			{Key: "warehouse", Type: job.Ignored},
			{Key: "pythonVersion", Type: job.Ignored},
			{Key: "packages", Type: job.Ignored},
			{Key: "packagesGrid", Type: job.Ignored},
			{Key: "externalAccessIntegrations", Type: job.Ignored},
		},
	},
	Check: func(s *orchestrate.Step) error {
		_, err := preparePushdown(s, rehearsal(s))
		return err
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		source, err := preparePushdown(s, current(s))
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		if limit := time.Duration(s.Int("scriptTimeout")) * time.Second; limit > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the script did not finish within its scriptTimeout of %s", limit))
			defer cancel()
		}
		return runPython(ctx, s, python.Script{Source: source, Snowpark: true})
	},
}

func preparePushdown(s *orchestrate.Step, v values) (source python.Source, err error) {
	key, text := "pythonScript", s.Text("pythonScript")
	if s.Text("scriptLocation") == inFile {
		key = "scriptFile"
		if text, err = s.Files.ReadText(s.Text(key)); err != nil {
			return source, about(s, key, err)
		}
	}
	if missing := python.UnsupportedImports(text); len(missing) > 0 {
		return source, s.Errorf(key, "the script imports %s, which needs Snowflake's Snowpark; here a script has only session.sql", strings.Join(missing, ", "))
	}
	source, err = preparePython(s, text, v)
	return source, about(s, key, err)
}

package scripts

import (
	"context"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/scripts/python"
)

const python3 = "Python 3"

var pythonScript = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "python-script", Kind: job.Orchestration, Title: "Python Script", AssignsAny: true,
		Help: "Runs a script on this machine's `python3`, with the variables as globals and a `context` that sets them and " +
			"reaches the warehouse. What it prints is the message. See [Scripts](scripts.md#python).",
		Fields: []job.Field{
			{Key: "script", Aliases: []string{"script1"}, Type: job.Script, Required: true, Help: "The script."},
			{Key: "interpreter", Default: python3, Choices: []job.Choice{{python3}, {"Python 2"}, {"Jython"}}, Help: "Only Python 3 runs."},
			{Key: "user", Type: job.Ignored},
		},
	},
	Check: func(s *orchestrate.Step) error {
		_, err := preparePythonScript(s, rehearsal(s))
		return err
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
		source, err := preparePythonScript(s, current(s))
		if err != nil {
			return orchestrate.Outcome{}, err
		}
		return runPython(ctx, s, python.Script{Source: source})
	},
}

func preparePythonScript(s *orchestrate.Step, v values) (python.Source, error) {
	if interpreter := s.Text("interpreter"); interpreter != python3 {
		return python.Source{}, s.Errorf("interpreter", "%s is not available: convert the script, and choose %s", interpreter, python3)
	}
	source, err := preparePython(s, s.Text("script"), v)
	return source, about(s, "script", err)
}

func preparePython(s *orchestrate.Step, text string, v values) (python.Source, error) {
	source, err := python.Prepare(text, v.eval, s.Expansion.Raw())
	if err != nil {
		return source, err
	}
	return source, refusePasted(s, "in a script as code", "have the script use the variable by its name", func(eval func(string) (string, error)) string {
		marked, _ := python.Prepare(text, eval, s.Expansion.Raw()) // it has just succeeded
		return marked.Code
	})
}

func runPython(ctx context.Context, s *orchestrate.Step, script python.Script) (orchestrate.Outcome, error) {
	interpreter, err := program{name: "python3", override: "MILLRACE_PYTHON"}.command(s)
	if err != nil {
		return orchestrate.Outcome{}, err
	}
	reach := &pythonJob{Step: s}
	script.Job = reach
	printed, err := script.Run(ctx, interpreter)
	result, err := outcome(ctx, err, printed)
	result.Rows = reach.written
	return result, err
}

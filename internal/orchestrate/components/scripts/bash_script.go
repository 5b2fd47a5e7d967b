package scripts

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/scripts/bash"
)

var bashScript = orchestrate.Component{
	Outside: true,
	Spec: job.Spec{
		Type: "bash-script", Kind: job.Orchestration, Title: "Bash Script",
		Help: "Runs a script in the project's folder, with the variables in its environment. A failing command fails the step, " +
			"and the output is its message. See [Scripts](scripts.md#bash).",
		Fields: []job.Field{
			{Key: "script", Type: job.Script, Required: true, Help: "The script."},
			{Key: "user", Type: job.Ignored},
		},
	},
	Check: func(s *orchestrate.Step) error {
		warnOfSlips(s)
		_, err := prepareBash(s, rehearsal(s))
		return err
	},
	Run: runBash,
}

var bracedName = regexp.MustCompile(`\$\{(\w{4,})\}`)

// warnOfSlips finds a misspelt variable, which the shell would take for an empty one.
func warnOfSlips(s *orchestrate.Step) {
	script, names := s.Text("script"), s.Expansion.Scope.Variables.Names()
	for _, match := range bracedName.FindAllStringSubmatch(script, -1) {
		name := match[1]
		usedOnlyThus := strings.Count(script, name) == strings.Count(script, match[0])
		if nearest := fault.Nearest(name, names); nearest != name && usedOnlyThus && levenshtein.ComputeDistance(name, nearest) <= 2 {
			s.Warnf("script", job.InvalidExpression, "the job has no variable %q, so the shell may find it empty; did you mean %q?", name, nearest)
		}
	}
}

func prepareBash(s *orchestrate.Step, v values) (bash.Script, error) {
	script, err := bash.Prepare(s.Text("script"), v.variables, v.eval, s.Expansion.Raw())
	if err == nil {
		err = refusePasted(s, "in a script as code", "take substitution: raw off the job", func(eval func(string) (string, error)) string {
			marked, _ := bash.Prepare(s.Text("script"), v.variables, eval, s.Expansion.Raw()) // it has just succeeded
			return marked.Text
		})
	}
	return script, about(s, "script", err)
}

func runBash(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
	command, err := program{name: "bash"}.command(s)
	if err != nil {
		return orchestrate.Outcome{}, err
	}
	script, err := prepareBash(s, current(s))
	if err != nil {
		return orchestrate.Outcome{}, err
	}
	// A file, since an argument is limited in size and visible to other users.
	dir, err := os.MkdirTemp("", "millrace-bash-")
	if err != nil {
		return orchestrate.Outcome{}, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "script")
	if err := os.WriteFile(file, []byte(script.Text), 0o600); err != nil {
		return orchestrate.Outcome{}, err
	}
	command.Args, command.Env = []string{"-e", file}, command.Env.With(script.Env...)
	printed, err := command.Run(ctx)
	return outcome(ctx, err, strings.ReplaceAll(printed, file+": ", ""), script.Notes...)
}

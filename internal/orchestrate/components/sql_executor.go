package components

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/sqltext"
)

var sqlExecutor = orchestrate.Component{
	Spec: job.Spec{
		Type: "sql-executor", Aliases: []string{"sql-script"}, Kind: job.Orchestration, Title: "SQL Script",
		Help: "Runs statements in the warehouse until one fails, and discards their results. " +
			"Each commits by itself unless the script says BEGIN. The step's rows are the sum of those written.",
		Fields: []job.Field{
			{Key: "scriptLocation", Choices: []job.Choice{{"Component"}, {"File"}}, Help: "Left out, whichever of the next two is set."},
			{Key: "sqlScript", Type: job.SQL, Unless: job.Condition{Key: "scriptLocation", Is: "File"}, Help: "Statements, separated by semicolons."},
			{Key: "fileName", Unless: job.Condition{Key: "scriptLocation", Is: "Component"}, Help: "A script's path from the project's folder."},
			{Key: "enableVariableResolution", Type: job.Flag, Default: "Yes", Help: "Expands `${...}` in the file."},
			{Key: "declareSqlVariables", Type: job.Unsupported, Default: "Include selected", Help: "Write `${NAME}` instead of a session variable."},
			{Key: "variablesToInclude", Type: job.Unsupported, Help: "Write `${NAME}` instead of a session variable."},
		},
	},
	Check: func(s *orchestrate.Step) error {
		_, err := script(s)
		return err
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
		text, err := script(s)
		if err != nil {
			return outcome, err
		}
		statements := sqltext.Split(text)
		for i, statement := range statements {
			rows, err := s.Exec(ctx, statement)
			if err != nil && len(statements) > 1 {
				err = fmt.Errorf("statement %d of %d: %w", i+1, len(statements), err)
			}
			if err != nil {
				return outcome, err
			}
			outcome.Rows += rows
		}
		return outcome, nil
	},
}

func script(s *orchestrate.Step) (string, error) {
	inline, file := s.Text("sqlScript"), s.Text("fileName")
	switch {
	case inline == "" && file == "":
		return "", s.Errorf("sqlScript", "there is no script: set sqlScript, or fileName with scriptLocation File")
	case inline != "" && file != "":
		return "", s.Errorf("scriptLocation", "both sqlScript and fileName are set: choose Component or File")
	case inline != "":
		return inline, nil
	}
	text, err := s.Files.ReadText(file)
	if err == nil && s.Flag("enableVariableResolution") {
		text, err = s.Expansion.SQL(text)
	}
	if err != nil {
		return "", s.Errorf("fileName", "%v", err)
	}
	return text, nil
}

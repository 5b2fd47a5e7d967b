package statements

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

var sqlExecutor = orchestrate.Component{
	Spec: job.Spec{
		Type: "sql-executor", Aliases: []string{"sql-script"}, Kind: job.Orchestration, Title: "SQL Script",
		Help: "Runs statements in the warehouse until one fails, and discards their results. " +
			"Each commits by itself unless the script says BEGIN. The step's rows are the sum of those written, even if they are rolled back. " +
			"DuckDB gives no count for a write from a PIVOT without IN.",
		Fields: []job.Field{
			{Key: "scriptLocation", Choices: []job.Choice{{"Component"}, {"File"}}, Help: "Left out, whichever of the next two is set."},
			{Key: "sqlScript", Type: job.SQL, Unless: job.Condition{Key: "scriptLocation", Is: "File"}, Help: "Statements, separated by semicolons."},
			{Key: "fileName", Locates: true, Unless: job.Condition{Key: "scriptLocation", Is: "Component"}, Help: "A script's path from the project's folder."},
			{Key: "enableVariableResolution", Type: job.Flag, Default: "Yes", Help: "Expands `${...}` in the file."},
			{Key: "declareSqlVariables", Default: "Include selected", Choices: []job.Choice{{"Include selected"}, {includeAll}},
				Help: "Which variables the script can read as `$name`, which stands for the value as a constant."},
			{Key: "variablesToInclude", Type: job.List, Unless: job.Condition{Key: "declareSqlVariables", Is: includeAll}, Help: "The selected ones."},
		},
	},
	Script: script,
	Check: func(s *orchestrate.Step) error {
		text, err := script(s)
		if err != nil {
			return err
		}
		bound, err := bindVariables(s, text, func(expr.Value) string { return "" })
		switch {
		case err != nil || bound != text:
			return nil // the text is known only during the run, which reports any mistake
		case s.Has("fileName"):
			return s.CheckSQL("fileName", text)
		}
		return s.CheckSQL("sqlScript", text)
	},
	Run: func(ctx context.Context, s *orchestrate.Step) (outcome orchestrate.Outcome, err error) {
		text, err := script(s)
		if err != nil {
			return outcome, err
		}
		db, err := s.Warehouse(ctx)
		if err != nil {
			return outcome, err
		}
		if text, err = bindVariables(s, text, func(value expr.Value) string { return constant(db, value) }); err != nil {
			return outcome, err
		}
		outcome.Rows, err = db.Run(ctx, text)
		return outcome, err
	},
}

const includeAll = "Include all"

// bindVariables puts constants where the vendor's warehouse reads session variables.
func bindVariables(s *orchestrate.Step, script string, constant func(expr.Value) string) (string, error) {
	declared := map[string]expr.Value{}
	if s.Text("declareSqlVariables") == includeAll {
		for name, value := range s.Variables() {
			declared[strings.ToUpper(name)] = value
		}
	}
	for _, name := range s.List("variablesToInclude") {
		value, err := s.Variable(name)
		if err != nil {
			return "", s.Errorf("variablesToInclude", "%v", err)
		}
		declared[strings.ToUpper(name)] = value
	}
	if len(declared) == 0 {
		return script, nil
	}
	tokens := slices.Collect(s.Language().Lexicon().Tokens(script))
	var out strings.Builder
	for i, token := range tokens {
		value, found := declared[strings.ToUpper(token.Text)]
		if i > 0 && tokens[i-1].Is("$") && found && value.Type != expr.Grid {
			tokens[i-1].Text, tokens[i].Text = "", constant(value)
		}
	}
	for _, token := range tokens {
		out.WriteString(token.Text)
	}
	return out.String(), nil
}

func constant(db *orchestrate.Warehouse, value expr.Value) string {
	switch {
	case value.Type != expr.Text && value.Text == "":
		return "NULL"
	case value.Type == expr.Number:
		return "(" + value.Text + ")"
	}
	return db.Dialect.Respell(db.Dialect.Literal(value.Text), db.Language().Lexicon())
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

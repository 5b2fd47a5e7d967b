package queries

import (
	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

const (
	outputKey    = "snowflake-output-connector-v0"
	referenceKey = "connectionReferenceId"
)

// modularFields put the fields of an input into their block, and add the output.
func modularFields(inputID string, input []job.Field) []job.Field {
	return []job.Field{
		ignored("The keys of the blocks say the same.", "componentId", "inputId", "outputId"),
		{Key: inputID, Aliases: []string{"input"}, Type: job.Block, Help: "What to read.", Cells: input},
		{Key: outputKey, Aliases: []string{"output"}, Type: job.Block, Help: "Where to put it, in any warehouse.", Cells: []job.Field{
			{Key: "tableName", Required: true, Help: "The table to fill."},
			schemaField,
			{Key: "database", Help: databaseHelp},
			{Key: "createTableMode", Default: replace, Choices: []job.Choice{{replace, "REPLACE_IF_EXISTS"}, {refill}, {add}, {refuse}},
				Help: "What becomes of a table that exists. An incremental load always keeps it."},
			primaryKeysField,
			{Key: "trimStringColumns", Type: job.Flag, Help: trimHelp},
			onErrorField,
			ignored("How the vendor stages the rows.", "warehouse", "cleanStagedFiles", "stagePlatform", "stageAccessStrategy", "snowflake#internalStageType"),
		}},
	}
}

// connectionBlock says how an input connects. The key of its reference is referenceKey.
func connectionBlock(reference job.Field, overrides ...job.Field) job.Field {
	return job.Field{Key: "connection", Aliases: []string{"connectionRef"}, Type: job.Block, Help: "How to connect.", Cells: []job.Field{
		reference,
		{Key: "overrides", Type: job.Block, Help: "The step's own settings.", Cells: overrides},
	}}
}

const incrementalLoad = "INCREMENTAL_LOAD"

var incrementalField = job.Field{Key: "dataLoading", Type: job.Block, Help: "Which rows to read.", Cells: []job.Field{
	{Key: "loadType", Default: "FULL_LOAD", Choices: []job.Choice{{"FULL_LOAD", "Full"}, {incrementalLoad, "Incremental"}}, Help: "All, or those that are new."},
	{Key: "incrementalLoading", Type: job.Block, Unless: job.Condition{Key: "loadType", Is: "FULL_LOAD"}, Help: "What tells a new row.", Cells: []job.Field{
		{Key: cursorKey, Required: true, Help: "A date, a timestamp or a number that rises with each change."},
		{Key: "overlap", Help: "Millrace's own: how far before the mark to start, such as `90s` or `100`. Left out, `5m` for a time and 0 for a number."},
	}},
}}

func modularTarget(s *orchestrate.Step) target {
	out := s.Block(outputKey)
	t := target{
		Params: out, name: change.Name{Database: out.Text("database"), Schema: out.Text("schema"), Table: out.Text("tableName")},
		ifThere: out.Text("createTableMode"), trim: out.Flag("trimStringColumns"), grows: true,
	}
	if loading := s.Block(incrementalField.Key); loading.Text("loadType") == incrementalLoad {
		t.ifThere, t.increment = catchUp, loading.Block("incrementalLoading")
	}
	return t
}

package queries

import (
	"cmp"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

// flatTargetFields are those that all *-query components share.
var flatTargetFields = []job.Field{
	{Key: "targetTable", Aliases: []string{"table"}, Required: true, Help: "The table to fill."},
	schemaField,
	{Key: "database", Aliases: []string{"catalog"}, Help: databaseHelp},
	{Key: "database2", Help: "Databricks' key for `schema`."},
	primaryKeysField,
	{Key: "loadOptions", Type: job.Block, Help: "By name, or as a list in this order.", Cells: []job.Field{
		{Key: "cleanStagedFiles", Type: job.Flag, Default: "On", Help: "Either way, no file is left."},
		{Key: "stringNullIsNull", Type: job.Flag, Default: "Off", Help: "The text `null`, in lower case, becomes NULL."},
		{Key: "recreateTargetTable", Type: job.Flag, Default: "On", Help: "With `Off`, the rows are added to the table."},
		{Key: "filePrefix", Help: "Has no effect, as no file is written."},
		{Key: "trimStringColumns", Type: job.Flag, Default: "On", Help: trimHelp},
		ignored("", "compressionType"),
	}},
	onErrorField,
	{Key: "type", Type: job.Unsupported, Default: "Standard", Help: "There are no external tables."},
	ignored("How the vendor stages the rows and logs.", "warehouse", "warehouse1", "stage", "stage1", "stagePlatform", "stageAuthentication",
		"storageIntegration", "s3StagingArea", "gcsStagingArea", "storageAccount", "blobContainer", "useAcceleratedEndpoint", "encryption", "kmsKeyId",
		"credentials", "concurrency", "concurrencyMethod", "fetchSize", "autoDebug", "debugLevel"),
}

func flatTarget(s *orchestrate.Step) target {
	load := s.Block("loadOptions")
	t := target{
		Params:  s.Params,
		name:    change.Name{Database: s.Text("database"), Schema: cmp.Or(s.Text("schema"), s.Text("database2")), Table: s.Text("targetTable")},
		ifThere: add, trim: load.Flag("trimStringColumns"), nullText: load.Flag("stringNullIsNull"),
	}
	if load.Flag("recreateTargetTable") {
		t.ifThere = replace
	}
	// Read in the wrong order, the list could have a table replaced that should be added to.
	if prefix := load.Text("filePrefix"); prefix == "On" || prefix == "Off" {
		t.mistake = s.Errorf("loadOptions", "the list is not in Snowflake's order, where the fourth is a file prefix: write {recreateTargetTable: On} or Off")
	}
	return t
}

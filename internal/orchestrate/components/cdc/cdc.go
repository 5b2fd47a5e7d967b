// Package cdc holds the components that stand for Matillion's three shared jobs
// for change files. Each target table is a sync of its own, whose source is the
// lake behind a wrapper that renames and adds the vendor's columns (marked.go).
package cdc

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
)

// sharedJob is one of the three.
type sharedJob struct {
	job.Spec
	// entry is the vendor's pipeline that a call names, in the folder that has the Title.
	entry string
	run   func(ctx context.Context, l *load) error
}

var sharedJobs = []sharedJob{syncAllTables, syncSingleTable, externalTable}

// All lists the components, in the order of the reference page.
func All() (all []orchestrate.Component) {
	for _, j := range sharedJobs {
		all = append(all, orchestrate.Component{
			Spec: j.Spec, Outside: true,
			Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
				given := settings{values: map[string]string{}}
				for _, f := range j.Fields {
					given.values[f.Key] = s.Text(f.Key)
				}
				for _, row := range s.Rows(overrideKey) {
					given.overrides = append(given.overrides, []string{row.Text(sourceDatabase), row.Text(sourceSchema), row.Text(sourceTable), row.Text(sourceColumn)})
				}
				return j.perform(ctx, s, given)
			},
		})
	}
	return all
}

// settings are a job's parameters, with the defaults, and choices as the spec first spells them.
type settings struct {
	values map[string]string
	// overrides has a database, a schema, a table and a column in each row.
	overrides [][]string
}

func (s settings) isOn(key string) bool { return s.values[key] == yes }

// The keys that several files need, and some of their values.
const (
	urlKey, externalKey, overrideKey                        = "cloud_storage_url", "external_table", "primary_key_override"
	sourceDatabase, sourceSchema, sourceTable, sourceColumn = "source_database", "source_schema", "source_table", "source_column"

	copyTable, softDeletes, changeLog = "Copy Table", "Copy Table With Soft Deletes", "Change Log"
	yes, failJob, concurrent          = "Y", "Fail Job", "Concurrent"

	seeGuide = " See [Matillion's change files](matillion-cdc.md#the-shared-jobs)."
)

var yesOrNo = []job.Choice{{yes, "Yes", "True", "T", "1"}, {"N", "No", "False", "F", "0"}}

var (
	placeFields = []job.Field{
		{Key: urlKey, Locates: true, Required: true, Help: "The folder of the change files: a bucket's URL, or a path from the project's folder."},
		{Key: "target_database", Help: "Left out or `[Environment Default]`, the warehouse's own. No other can be loaded."},
		{Key: "target_schema", Help: "Left out or `[Environment Default]`, the warehouse's default schema."},
		{Key: "overwrite", Default: "N", Choices: yesOrNo,
			Help: "Millrace's own: replaces a table that the step did not make, and builds one anew even if that loses what it had."},
		{Key: "warehouse", Aliases: []string{"external_stage", "snowflake_stage", "snowflakeExternalStage", "externalSnowflakeStage"}, Type: job.Ignored, Help: "Snowflake's own objects."},
	}
	tableFields = []job.Field{
		{Key: "target_prefix", Aliases: []string{"target_table_prefix"}, Help: "Goes in front of each table's name."},
		{Key: "fully_qualify_target_table", Aliases: []string{"fullyQualifyTargetTableRecommended"}, Default: yes, Choices: yesOrNo,
			Help: "Names a table `DATABASE_SCHEMA_TABLE`, and otherwise `TABLE`."},
		{Key: "use_source_schemas", Default: "N", Choices: yesOrNo, Help: "Loads each table into a schema with the name of its source's, in upper case."},
		{Key: "transformation_type", Default: copyTable, Choices: []job.Choice{{copyTable}, {softDeletes}, {changeLog}},
			Help: "The current rows, those and the deleted ones, or every event. A table without a key is always a change log."},
		{Key: "append_metadata", Default: yes, Choices: yesOrNo, Help: "Adds all `MTLN_CDC_` columns, and otherwise only a few."},
		{Key: overrideKey, Type: job.Rows, Help: "A row for each column of a key that replaces the source's.", Cells: []job.Field{
			{Key: sourceDatabase, Required: true, Help: "As in the files' paths."},
			{Key: sourceSchema, Required: true, Help: "Likewise."},
			{Key: sourceTable, Required: true, Help: "Likewise."},
			{Key: sourceColumn, Required: true, Help: "In any letter case."},
		}},
		{Key: "schema_drift_action", Default: "Update Target", Choices: []job.Choice{{"Update Target"}, {failJob}}, Help: "What a change of a table's columns does."},
		{Key: "unfit", Default: "null", Choices: []job.Choice{{"null"}, {"text"}, {"fail"}},
			Help: "Millrace's own: what becomes of a value that the warehouse cannot hold, as in a [sync](sync-files.md)."},
		{Key: "bytes_to_decimal_function", Type: job.Ignored, Help: "Numbers of any scale are always decoded."},
	}
)

// spec lets each key be written in camel case too, as other components' are.
func spec(componentType, title, help string, fields ...[]job.Field) job.Spec {
	all := slices.Concat(fields...)
	for i, f := range all {
		for _, key := range append([]string{f.Key}, f.Aliases...) {
			words := strings.Split(key, "_")
			for n, word := range words[1:] {
				words[n+1] = strings.ToUpper(word[:1]) + word[1:]
			}
			if len(words) > 1 {
				all[i].Aliases = append(slices.Clip(all[i].Aliases), strings.Join(words, ""))
			}
		}
	}
	return job.Spec{Type: componentType, Kind: job.Orchestration, Title: title, Help: help + seeGuide, Fields: all}
}

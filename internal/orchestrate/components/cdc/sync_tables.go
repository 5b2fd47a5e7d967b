package cdc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/sink"
)

// tablesAtOnce is what Concurrent means.
const tablesAtOnce = 4

var syncAllTables = sharedJob{
	Spec: spec("sync-all-tables", "Sync All Tables", "Brings a table up to date for each one in some change files. One that fails does not stop the others.",
		placeFields, []job.Field{
			{Key: externalKey, Help: "A table of the raw events to refresh as well. The load does not need it."},
			{Key: "concurrency", Default: "Sequential", Choices: []job.Choice{{"Sequential"}, {concurrent}}, Help: "One table at a time, or four."},
		}, tableFields),
	entry: "1 - Iterate over tables",
	run: func(ctx context.Context, l *load) (err error) {
		if l.values[externalKey] != "" {
			err = l.refreshExternal(ctx)
		}
		return errors.Join(err, l.syncTables(ctx, l.lake.Tables()))
	},
}

var syncSingleTable = sharedJob{
	Spec: spec("sync-single-table", "Sync Single Table", "Brings one table up to date from change files.",
		placeFields, []job.Field{
			{Key: sourceDatabase, Required: true, Help: "As in the files' paths."},
			{Key: sourceSchema, Required: true, Help: "Likewise."},
			{Key: sourceTable, Required: true, Help: "Likewise."},
			{Key: "stage_table", Aliases: []string{externalKey, "connector"}, Type: job.Ignored, Help: "The files are read directly, and name their connector."},
		}, tableFields),
	entry: "1 - Orchestrate",
	run: func(ctx context.Context, l *load) error {
		name := change.Name{Database: l.values[sourceDatabase], Schema: l.values[sourceSchema], Table: l.values[sourceTable]}
		if known := l.lake.Tables(); !slices.Contains(known, name) {
			if slices.ContainsFunc(known, func(other change.Name) bool { return strings.EqualFold(other.String(), name.String()) }) {
				return errors.New(l.lacks(name))
			}
			l.Notice(l.lacks(name))
			return nil
		}
		return l.syncTables(ctx, []change.Name{name})
	},
}

// lacks is no error unless only the letter case differs, since a table's files may have expired or be still to come.
func (l *load) lacks(name change.Name) string {
	var known []string
	for _, other := range l.lake.Tables() {
		known = append(known, other.String())
	}
	return fmt.Sprintf("%s has no files of %s%s", l.values[urlKey], name, fault.Suggest(name.String(), known))
}

func (l *load) targetOf(name change.Name) (change.Name, error) {
	schema, table := l.values["target_schema"], name.Table
	if l.isOn("use_source_schemas") {
		schema = strings.ToUpper(name.Schema)
	}
	if l.isOn("fully_qualify_target_table") {
		table = name.Database + "_" + name.Schema + "_" + table
	}
	return l.target(schema, l.values["target_prefix"]+table)
}

func (l *load) syncTables(ctx context.Context, names []change.Name) error {
	targets, sharers := make([]change.Name, len(names)), map[change.Name][]string{}
	for i, name := range names {
		var err error
		if targets[i], err = l.targetOf(name); err != nil {
			return err
		}
		sharers[targets[i]] = append(sharers[targets[i]], name.String())
	}
	known := l.lake.Tables()
	for _, row := range l.overrides {
		if name := (change.Name{Database: row[0], Schema: row[1], Table: row[2]}); !slices.Contains(known, name) {
			l.Notice(overrideKey + " is not used: " + l.lacks(name))
		}
	}
	failures := make([]error, len(names))
	var workers errgroup.Group
	if workers.SetLimit(1); l.values["concurrency"] == concurrent {
		workers.SetLimit(tablesAtOnce)
	}
	for i, name := range names {
		if others := sharers[targets[i]]; len(others) > 1 {
			failures[i] = fmt.Errorf("%s is not loaded, since %s would all go to %s: set fully_qualify_target_table or use_source_schemas, or load them one by one with a target_prefix",
				name, strings.Join(others, " and "), targets[i])
			continue
		}
		workers.Go(func() error {
			if failures[i] = ctx.Err(); failures[i] == nil {
				failures[i] = l.syncTable(ctx, name, targets[i])
			}
			return nil
		})
	}
	_ = workers.Wait() // each has its own failure
	return errors.Join(failures...)
}

func (l *load) syncTable(ctx context.Context, name, target change.Name) error {
	m := &marked{Traced: l.lake.Source(name), source: name, target: target, kind: l.values["transformation_type"]}
	for _, row := range l.overrides {
		if row[0] == name.Database && row[1] == name.Schema && row[2] == name.Table {
			m.override = append(m.override, strings.ToUpper(row[3]))
		}
	}
	found, err := m.Traced.Discover(ctx, func(change.Name) bool { return true })
	if err != nil || len(found) == 0 {
		return err
	}
	if m.latest = found[0]; len(m.latest.Key)+len(m.override) == 0 && m.kind != changeLog {
		l.Notice(fmt.Sprintf("%s: %s has no key, so it is loaded as a %s and not as a %s; give it one in %s", target, name, changeLog, m.kind, overrideKey))
		m.kind = changeLog
	}
	m.chooseMarks(l.isOn("append_metadata"))
	// Both components name it so, and may take turns at a table.
	config := replicate.Config{Name: fmt.Sprintf("%s as %s", name, target), Defaults: replicate.Options{Unfit: sink.UnfitPolicy(l.values["unfit"])}}
	if m.kind != changeLog {
		config.Defaults.Key = m.override
	}
	if m.kind == softDeletes {
		config.Defaults.Write = sink.SoftDelete
	}
	if l.values["schema_drift_action"] == failJob {
		config.SchemaChanges = replicate.RefuseChanges
	}
	if err = l.run(ctx, config, m); err != nil && config.Defaults.Key != nil && strings.Contains(err.Error(), "changed row's key") {
		return fmt.Errorf("%w; the columns of %s must be in each delete's old image, as with REPLICA IDENTITY FULL", err, overrideKey)
	}
	return err
}

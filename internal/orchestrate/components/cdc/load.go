package cdc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/changefile"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/endpoint"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/storage"
)

// load is one step's work. Its tables may be loaded at once.
type load struct {
	settings
	step *orchestrate.Step
	db   *orchestrate.Warehouse
	lake *changefile.Reader
	to   endpoint.Endpoint

	mu           sync.Mutex
	tables, rows int64
	notes        []string
}

func (j *sharedJob) perform(ctx context.Context, s *orchestrate.Step, given settings) (orchestrate.Outcome, error) {
	l := &load{settings: given, step: s}
	if err := l.open(ctx); err != nil {
		return orchestrate.Outcome{}, err
	}
	defer l.lake.Close()
	if warning := l.lake.Warning(); warning != "" {
		l.Notice(warning)
	}
	err := j.run(ctx, l)
	slices.Sort(l.notes)
	summary := fmt.Sprintf("%s up to date, %s written", english.Plural(int(l.tables), "table", ""), english.Plural(int(l.rows), "row", ""))
	return orchestrate.Outcome{Rows: l.rows, Message: strings.Join(slices.Insert(l.notes, 0, summary), "\n")}, err
}

func (l *load) open(ctx context.Context) (err error) {
	services := l.step.Services
	if services.Sandbox != nil {
		return fmt.Errorf("%w change files, whose load would write to a real warehouse: skip the step, and give its tables", storage.ErrOffline)
	}
	if l.db, err = l.step.Warehouse(ctx); err != nil {
		return err
	}
	if l.db.InTransaction() {
		return errors.New("a load of change files commits by itself, so it cannot be part of a transaction: move it before the begin or after the commit")
	}
	if l.to, err = services.Warehouse(); err != nil {
		return err
	}
	from := endpoint.Endpoint{Settings: changefile.Settings{Path: l.values[urlKey], Store: l.step.Storage()}}
	l.lake, err = changefile.OpenReader(ctx, from, func(cloud.Credentials) cloud.Client { return services.Cloud })
	return err
}

// target finds a table, by its name in upper case.
func (l *load) target(schema, name string) (change.Name, error) {
	database := l.values["target_database"]
	table, err := l.db.Table(database, schema, strings.ToUpper(strings.TrimSpace(name)))
	if err == nil && table.Name.Database != "" {
		err = fmt.Errorf("change files are loaded only into the warehouse's own database: write [Environment Default], "+
			"or put `database: %s` in the environment to make that a name of it", database)
	}
	return table.Name, err
}

// inOurWords has a job's parameters for the flags and keys that the engine advises.
var inOurWords = strings.NewReplacer(
	"pass --overwrite", "set overwrite to Y",
	"schemaChanges is fail; adopt the change with millrace resync --adopt, or set schemaChanges: all", "schema_drift_action is Fail Job; set it to Update Target",
	"or run millrace resync to", "or drop the table to",
	"1 of 1 tables failed, and will be tried again at the next run\n  ", "",
)

// run catches a source's tables up, under their own names.
func (l *load) run(ctx context.Context, config replicate.Config, from source.Source) error {
	config.To, config.Defaults.Mode = l.to, replicate.CDC
	s := &replicate.Sync{
		Config: config, OpenSink: l.step.Services.Sink, Observer: l,
		OpenSource: func(context.Context, endpoint.Endpoint) (source.Source, error) { return from, nil },
	}
	result, err := s.Run(ctx, replicate.RunOptions{Overwrite: l.isOn("overwrite")})
	for _, t := range result.Tables {
		if t.Rejected > 0 {
			l.Notice(fmt.Sprintf("%s: %s stored as NULL, see _millrace.rejects", t.Target, english.Plural(int(t.Rejected), "value", "")))
		}
		if err == nil && t.Message != "" && !strings.HasPrefix(t.Message, "copied again") {
			l.Notice(t.Target + ": " + t.Message)
		}
		l.mu.Lock()
		if l.rows += t.Committed; err == nil {
			l.tables++
		}
		l.mu.Unlock()
	}
	if err != nil {
		return errors.New(inOurWords.Replace(err.Error()))
	}
	return nil
}

// Notice implements replicate.Observer.
func (l *load) Notice(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes = append(l.notes, message)
}

// Warning implements replicate.Observer.
func (l *load) Warning(p replicate.Problem) { l.Notice(p.Message) }

// Progress implements replicate.Observer.
func (*load) Progress(replicate.Progress) {}

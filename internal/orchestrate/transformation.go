package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/transform"
	"github.com/millrace/millrace/internal/warehouse"
)

// transform resolves a transformation when its turn comes, so that it can read
// tables made earlier in the run, and then runs its writers until one fails.
func (run *Run) transform(ctx context.Context, f *frame) (rows int64, err error) {
	if err := run.session.connect(ctx); err != nil {
		return 0, err
	}
	resolver := transform.Resolver{
		Catalog: run.runner.Catalog.Transforms, Dialect: run.session.warehouse.Dialect(), Describe: run.session.describe,
	}
	plan, err := resolver.Resolve(ctx, f.job, f.scope)
	if err != nil {
		findings, _ := errors.AsType[job.Findings](err)
		for _, finding := range findings {
			run.note(f, finding.Component, Failed, finding.Message)
		}
		return 0, err
	}
	for _, write := range plan.Writes() {
		written, err := run.record(ctx, f, write.Component, func() []string { return write.Notes }, func() (Outcome, error) {
			return run.write(ctx, write)
		})
		if err != nil {
			return rows, fmt.Errorf("%s: component %q: %w", f.job.Path, write.Component, err)
		}
		rows += written
	}
	return rows, nil
}

func (run *Run) write(ctx context.Context, write transform.Write) (Outcome, error) {
	s := &run.session
	if err := run.refuseReplica(ctx, write.Table); err != nil {
		return Outcome{}, err
	}
	if err := s.atomically(ctx, write.Statements); err != nil {
		return Outcome{}, err
	}
	// Warehouses differ in whether CREATE TABLE AS reports its rows.
	count, err := warehouse.Texts(ctx, s.conn, "SELECT COUNT(*) FROM "+s.warehouse.Dialect().Table(write.Table))
	if err != nil {
		return Outcome{}, s.failed(ctx, err)
	}
	rows, err := strconv.ParseInt(count[0][0], 10, 64)
	return Outcome{Rows: rows, Message: "wrote " + write.Table.String()}, err
}

// refuseReplica keeps writers off a sync's tables: the sync would not notice,
// and would go on applying changes to the wrong rows.
func (run *Run) refuseReplica(ctx context.Context, table change.Name) error {
	if run.runner.Owner == nil {
		return nil
	}
	s := &run.session
	owner, err := run.runner.Owner(ctx, s.conn, s.warehouse.Dialect(), table)
	if err == nil && owner != "" {
		err = fmt.Errorf("%s is a replica that belongs to the sync %q; write to another table or schema", table, owner)
	}
	if err != nil {
		return s.failed(ctx, err)
	}
	return nil
}

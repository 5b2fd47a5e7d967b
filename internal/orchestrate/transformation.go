package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/change"
	"github.com/millrace/millrace/internal/dialect"
	"github.com/millrace/millrace/internal/expr"
	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/source"
	"github.com/millrace/millrace/internal/transform"
	"github.com/millrace/millrace/internal/warehouse"
)

// transformation is one call of a transformation. All of it uses one
// connection, on which its staged rows are.
type transformation struct {
	// holder is no step of the run: it only holds that connection.
	holder  *Step
	db      *Warehouse
	scope   expr.Scope
	sources map[string]source.Source
	staged  []change.Name
	// samples says that it stages rows, though it is only looked at.
	samples bool
}

func (run *Run) openTransformation(ctx context.Context, b *branch, at position) (t *transformation, err error) {
	t = &transformation{holder: &Step{run: run, branch: b, at: at}, scope: run.scope(view{run: run, branch: b}), sources: map[string]source.Source{}}
	if t.db, err = t.holder.Warehouse(ctx); err != nil {
		t.holder.release() // the warehouse may have been refused after it was opened
		return nil, err
	}
	return t, nil
}

func (t *transformation) close(ctx context.Context) {
	for _, table := range t.staged {
		t.db.dropTemporary(ctx, table)
	}
	for _, opened := range t.sources {
		_ = opened.Close() // it was only read
	}
	t.holder.release()
}

// Describe implements transform.Warehouse.
func (t *transformation) Describe(ctx context.Context, query string) ([]change.Column, error) {
	answer, err := t.db.Inspect(ctx, query)
	return answer.Columns, err
}

// Texts implements transform.Warehouse.
func (t *transformation) Texts(ctx context.Context, query string) ([][]string, error) {
	answer, err := t.db.Inspect(ctx, query)
	return answer.texts(), err
}

// Consult implements transform.Warehouse.
func (t *transformation) Consult(ctx context.Context, work func(warehouse.Catalog) error) error {
	return t.db.Consult(ctx, work)
}

func (a Answer) texts() [][]string {
	rows := make([][]string, len(a.Rows))
	for r, cells := range a.Rows {
		for _, cell := range cells {
			rows[r] = append(rows[r], cell.Text)
		}
	}
	return rows
}

func (run *Run) resolver() transform.Resolver {
	return transform.Resolver{Catalog: run.runner.Catalog.Transforms, Language: run.language(), Home: run.home()}
}

func (t *transformation) resolve(ctx context.Context, wanted ...*job.Component) (*transform.Plan, error) {
	r := t.holder.run.resolver()
	r.Dialect, r.Warehouse, r.Extract = t.db.Dialect, t, t.extract
	r.InTransaction, r.CallerUnknown = t.db.InTransaction(), t.holder.run.pool.readOnly
	if !t.holder.run.pool.readOnly || t.samples {
		r.Scratch = t.db.scratch
	}
	return r.Resolve(ctx, t.holder.branch.frame.Job, t.scope, wanted...)
}

// transform resolves a transformation when its turn comes, so that it can read
// tables made earlier in the run, and then runs its steps until one fails.
func (run *Run) transform(ctx context.Context, b *branch, at position) (rows int64, err error) {
	steps := run.runner.Catalog.Transforms.Steps(b.frame.Job)
	if len(steps) == 0 {
		return 0, nil
	}
	release, err := run.takeThread(ctx, b)
	if err != nil {
		return 0, err
	}
	defer release()
	t, err := run.openTransformation(ctx, b, at)
	if err != nil {
		return 0, err
	}
	defer t.close(ctx)
	plan, err := t.resolve(ctx, steps...)
	if err == nil {
		err = t.stage(ctx, plan)
	}
	if err != nil {
		findings, _ := errors.AsType[job.Findings](err)
		for _, finding := range findings {
			if c := b.frame.Component(finding.Component); c != nil {
				run.newStep(b, c, at).refuse(finding.Message)
			}
		}
		return 0, err
	}
	for _, write := range plan.Writes() {
		s := run.newStep(b, b.frame.Component(write.Component), at)
		if s.kind = (&Component{Spec: plan.Catalog.Find(s.component.Type).Spec}); s.canReuse() {
			s.reuse(ctx)
		} else {
			s.perform(ctx, func(ctx context.Context) (Outcome, error) { return t.write(ctx, s, write) })
		}
		if s.failure != nil {
			s.failure.redo()
			return rows, s.failure
		}
		if !s.kind.Asserts {
			rows += s.outcome.Rows
		}
	}
	return rows, nil
}

func (t *transformation) write(ctx context.Context, s *Step, write transform.Write) (Outcome, error) {
	s.save()
	// The step's statements are its own, on the transformation's connection.
	t.db.step = s
	defer func() { t.db.step = t.holder }()
	var report transform.Report
	work := func() (err error) {
		report, err = t.runStatements(ctx, write.Store)
		return err
	}
	message, err := "", t.prepare(ctx, write.Store)
	switch {
	case err != nil:
	case write.IsScript:
		err = work()
	case s.kind.Asserts:
		message, err = "as expected", work()
	default:
		message, err = "wrote "+write.Table.String(), t.transient(func() error { return t.db.atomically(ctx, work) })
	}
	if err != nil {
		if write.Held.Table != "" && t.db.Dialect.Reach() != dialect.Everything && !t.db.InTransaction() {
			t.db.dropTemporary(ctx, write.Held)
		}
		if tx := t.db.pin.transaction; tx != nil && tx.began == s {
			_, _ = t.db.Exec(context.WithoutCancel(ctx), "ROLLBACK") // the script's own
		}
		return Outcome{}, err
	}
	return Outcome{Rows: report.Rows, Exports: report.Exports, Message: strings.TrimPrefix(strings.Join(append([]string{message}, write.Notes...), "; "), "; ")}, nil
}

func (t *transformation) prepare(ctx context.Context, store transform.Store) error {
	if store.Table.Table == "" {
		return nil
	}
	if err := t.db.RefuseReplica(ctx, store.Table); err != nil || !store.Creates {
		return err
	}
	if err := t.db.prepareScratch(ctx, store.Held); err != nil {
		return err
	}
	return t.db.Prepare(ctx, Table{Name: store.Table})
}

func (t *transformation) runStatements(ctx context.Context, store transform.Store) (report transform.Report, err error) {
	for i, statement := range store.Statements {
		var written int64
		switch {
		case store.IsScript:
			written, err = t.db.execTranslated(ctx, statement.SQL)
		case statement.Read == nil:
			written, err = t.db.Exec(ctx, statement.SQL)
		default:
			var answer Answer
			if answer, err = t.db.query(ctx, statement.SQL, FirstRow); err == nil {
				err = statement.Read(append(answer.texts(), nil)[0], &report)
			}
		}
		if err != nil && store.IsScript && len(store.Statements) > 1 {
			err = fmt.Errorf("statement %d of %d: %w", i+1, len(store.Statements), err)
		}
		if err != nil {
			return report, err
		}
		if statement.Counted {
			report.Rows += written
		}
	}
	return report, nil
}

// transient runs work whose temporary tables do not outlive the transformation,
// and so need not keep the branch on this connection.
func (t *transformation) transient(work func() error) error {
	p, mu := t.db.pin, &t.holder.run.mu
	was := p.stateful
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		p.stateful = was
	}()
	return work()
}

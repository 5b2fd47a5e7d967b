package e2e

import (
	"slices"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

// throughFiles puts a new local lake between a sync's ends, and returns its folder.
func throughFiles(p *harness.Pipeline) string {
	lake := p.T.TempDir()
	p.Through("file://" + lake)
	return lake
}

// lateLoader loads only once the writer has seen each step.
func lateLoader(p *harness.Play) {
	p.Sync()
	for i := range p.Steps {
		p.Step(i)
		p.Writer.Run("sync").Require(0)
	}
	p.Sync()
}

func TestScenariosThroughChangeFiles(t *testing.T) {
	t.Parallel()
	for name, style := range map[string]harness.Style{"after each step": harness.AfterEachStep, "after all steps": harness.AfterAllSteps, "racing": harness.Racing} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSync(t)
			throughFiles(s.Pipeline)
			style(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...))
		})
	}
	t.Run("late into PostgreSQL", func(t *testing.T) {
		t.Parallel()
		s := newSync(t)
		s.into(testserver.Postgres(t))
		throughFiles(s.Pipeline)
		lateLoader(harness.Stage(s.Pipeline, slices.Concat(rowScenarios, ddlScenarios)...))
	})
	t.Run("from MySQL", func(t *testing.T) {
		t.Parallel()
		s := newMySQLSync(t, mysql84)
		throughFiles(s.Pipeline)
		harness.AfterEachStep(harness.Stage(s.Pipeline, slices.Concat(mysqlRowScenarios, mysqlDDLScenarios)...))
	})
}

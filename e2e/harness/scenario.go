package harness

import (
	"fmt"
	"strings"
)

// Scenario is something that an application does to its tables. Each has a
// schema of its own, so that many can unfold in one database at once.
type Scenario struct {
	// Name says what the scenario proves, and gives its schema's name.
	Name string
	// Setup runs before the first sync, and Steps after it.
	Setup string
	Steps []Step
	// Recopy says what it may take to keep the replica right.
	Recopy Recopy
}

// Step is the transactions between two syncs.
type Step []string

// Recopy says whether a scenario's tables are copied again.
type Recopy int

// The expectations.
const (
	// Never: the log tells all.
	Never Recopy = iota
	// Maybe: it depends on when the sync looks.
	Maybe
	// Needed: the sync must copy some table again, and say so.
	Needed
)

func (s Scenario) schema() string { return strings.ReplaceAll(s.Name, " ", "_") }

// Play is some scenarios unfolding in step with each other.
type Play struct {
	*Pipeline
	scenarios []Scenario
	// Steps is the length of the longest.
	Steps int
}

// progressSchema has a table that each step writes to last. A replica that has
// the write has passed the step, even one that left no other trace.
const progressSchema = "progress"

// Stage runs the scenarios' setups.
func Stage(p *Pipeline, scenarios ...Scenario) *Play {
	p.T.Helper()
	play := &Play{Pipeline: p, scenarios: scenarios}
	p.Source.CreateSchema(progressSchema)
	p.Source.ExecIn(progressSchema, "CREATE TABLE steps (step int PRIMARY KEY)")
	for _, s := range scenarios {
		p.Source.CreateSchema(s.schema())
		p.Source.ExecIn(s.schema(), s.Setup)
		play.Steps = max(play.Steps, len(s.Steps))
	}
	return play
}

// Step runs one step of each scenario.
func (p *Play) Step(i int) {
	p.T.Helper()
	for _, s := range p.scenarios {
		if i < len(s.Steps) {
			p.Source.ExecIn(s.schema(), s.Steps[i]...)
		}
	}
	p.Source.ExecIn(progressSchema, fmt.Sprintf("INSERT INTO steps VALUES (%d)", i))
}

// Rest runs the steps from one on.
func (p *Play) Rest(from int) {
	p.T.Helper()
	for i := from; i < p.Steps; i++ {
		p.Step(i)
	}
}

// RequireRecopies holds the syncs' reports against what the scenarios expect.
func (p *Play) RequireRecopies(syncs ...Outcome) {
	p.T.Helper()
	reasons := map[string]string{}
	for _, sync := range syncs {
		for name, table := range sync.Tables() {
			if schema, _, _ := strings.Cut(name, "."); table.Recopied() {
				reasons[schema] = name + " was " + table.Message
			}
		}
	}
	for _, s := range p.scenarios {
		switch reason := reasons[s.schema()]; {
		case s.Recopy == Never && reason != "":
			p.T.Errorf("the log should have been enough, but %s", reason)
		case s.Recopy == Needed && reason == "":
			p.T.Errorf("%s: no table is reported as copied again", s.Name)
		}
	}
}

// RequireSettled requires that a further sync finds nothing to repair.
func (p *Play) RequireSettled() {
	p.T.Helper()
	for name, table := range p.Sync().Tables() {
		if table.Recopied() {
			p.T.Errorf("with nothing changed, %s was %s", name, table.Message)
		}
	}
}

// Style is a way to sync while scenarios unfold.
type Style func(*Play)

// AfterEachStep catches up after each step.
func AfterEachStep(p *Play) {
	p.Sync()
	var syncs []Outcome
	for i := range p.Steps {
		p.Step(i)
		syncs = append(syncs, p.Sync())
	}
	p.RequireRecopies(syncs...)
}

// AfterAllSteps catches up once, when the catalog is far ahead of the log.
func AfterAllSteps(p *Play) {
	p.Sync()
	p.Rest(0)
	p.Sync()
	p.RequireSettled()
}

// Following follows, and lets the replica catch up between the steps.
func Following(p *Play) {
	follower := p.Follow()
	for i := range p.Steps {
		p.Step(i)
		follower.AwaitEqual()
	}
	p.RequireRecopies(follower.Finish(), p.Sync())
}

// Racing follows while the steps come without a pause.
func Racing(p *Play) {
	follower := p.Follow()
	p.Rest(0)
	follower.Finish()
	p.Sync()
}

// InModeFull copies everything at each sync.
func InModeFull(p *Play) {
	p.Settings["mode"] = "full"
	p.Sync()
	for i := range p.Steps {
		p.Step(i)
		p.Sync()
	}
}

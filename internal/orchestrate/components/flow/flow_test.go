package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/internal/job"
	"github.com/millrace/millrace/internal/orchestrate"
	"github.com/millrace/millrace/internal/orchestrate/components/statements"
	"github.com/millrace/millrace/internal/orchestrate/components/variables"
	"github.com/millrace/millrace/internal/orchestrate/jobtest"
)

// stage is a project with three more components, by which a test watches and steers a run:
// say logs a text and fails if that is among the broken ones, meet waits
// until a number of steps are at it together, and hang waits for its end.
type stage struct {
	*jobtest.Project

	mu           sync.Mutex
	said, broken []string
	meeting      chan struct{}
	busy, peak   int
	onHang       func()
}

func newProject(t *testing.T) *stage {
	p := &stage{meeting: make(chan struct{}), onHang: func() {}}
	component := func(name string, run func(context.Context, *orchestrate.Step) error) orchestrate.Component {
		return orchestrate.Component{
			Spec: job.Spec{Type: name, Kind: job.Orchestration, Fields: []job.Field{{Key: "text"}, {Key: "count", Type: job.Integer}}},
			Run: func(ctx context.Context, s *orchestrate.Step) (orchestrate.Outcome, error) {
				return orchestrate.Outcome{Rows: s.Int("count"), Message: s.Text("text")}, run(ctx, s)
			},
		}
	}
	own := []orchestrate.Component{component("say", p.say), component("meet", p.meet), component("hang", p.hang)}
	p.Project = jobtest.New(t, All(), statements.All(), variables.All(), own)
	return p
}

func (p *stage) say(_ context.Context, s *orchestrate.Step) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := s.Text("text")
	if !s.Has("text") {
		text = s.Name
	}
	if p.said = append(p.said, text); slices.Contains(p.broken, text) {
		return errors.New(text + " is broken")
	}
	return nil
}

func (p *stage) meet(ctx context.Context, s *orchestrate.Step) error {
	p.mu.Lock()
	p.busy++
	p.peak = max(p.peak, p.busy)
	meeting := p.meeting
	if p.busy == int(s.Int("count")) {
		close(meeting)
		p.meeting, p.busy = make(chan struct{}), 0
	}
	p.mu.Unlock()
	select {
	case <-meeting:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *stage) hang(ctx context.Context, _ *orchestrate.Step) error {
	p.onHang()
	<-ctx.Done()
	return ctx.Err()
}

// heard checks what was said since the last call, in order.
func (p *stage) heard(want ...string) {
	p.Helper()
	if !slices.Equal(p.said, want) {
		p.Errorf("heard %q, want %q", p.said, want)
	}
	p.said = nil
}

func (p *stage) heardInAnyOrder(want ...string) {
	p.Helper()
	slices.Sort(p.said)
	p.heard(slices.Sorted(slices.Values(want))...)
}

func TestAFailureWithALinkToFollowIsHandled(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Bad"}
	p.Run(`
    Start: {type: start, transitions: {unconditional: [Bad]}}
    Bad: {type: say, transitions: {success: Never, failure: Off, unconditional: Always}}
    Never: {type: say}
    Off: {type: send-pigeon, skipped: true, transitions: {success: Always}}
    Always: {type: say}
    Unlinked: {type: send-pigeon}`,
		"success: Start=success Bad=failed Off=skipped Always=success")
}

func TestAnUnhandledFailureFailsTheRunButNotOtherBranches(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Bad", "Worse"}
	result := p.Run(`
    Bad: {type: say, transitions: {success: Never}}
    Never: {type: say}
    Worse: {type: say, transitions: {failure: End}}
    End: {type: end-success}`,
		"failed: Bad=failed Worse=failed End=success")
	if want := `main.orch.yaml: component "Bad": Bad is broken`; result.Message != want {
		t.Errorf("got %s", result.Message)
	}
}

func TestAnErrorRisesThroughEveryCallerToTheFailureBranch(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Load"}
	p.Job("sub/inner.orch.yaml", "\n    Load: {type: say}")
	p.Job("middle.orch.yaml", "\n    Deeper: {type: run-orchestration, parameters: {orchestrationJob: sub/inner}}")
	result := p.Run(`
    Call: {type: run-orchestration, parameters: {orchestrationJob: middle}, transitions: {failure: Tell}}
    Tell: {type: say, parameters: {text: "${job_name}|${error_message}|${detailed_error}"}, transitions: {unconditional: End}}
    End: {type: end-failure}`, "failed: Call=failed Deeper=failed Load=failed Tell=success End=failed")
	p.heard("Load", `main|Load is broken|main.orch.yaml: component "Call": middle.orch.yaml: component "Deeper": sub/inner.orch.yaml: component "Load": Load is broken`)
	p.Contains(result.Message, `component "End"`, "Load is broken")
}

func TestAndWaitsForAllAndOrForOne(t *testing.T) {
	p := newProject(t)
	p.Run(`
    A: {type: say, transitions: {success: [Both, Either]}}
    B: {type: meet, parameters: {count: 2}, transitions: {success: [Both, Either]}}
    Either: {type: or, transitions: {unconditional: Early}}
    Early: {type: meet, parameters: {count: 2}}
    Both: {type: and, transitions: {unconditional: Late}}
    Late: {type: say}`, "success")
	p.heard("A", "Late")
}

func TestAFailureThatReachesOnlyAnAndWhichNeverOpensIsNotHandled(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"A"}
	result := p.Run(`
    A: {type: say, transitions: {failure: Both}}
    B: {type: say, transitions: {failure: Both}}
    Both: {type: and, transitions: {unconditional: Alarm}}
    Alarm: {type: say}`, "failed: A=failed B=success Both=skipped")
	p.Contains(result.Steps[2].Message, `"B"`)
}

func TestThreadsLimitWorkAtAnyDepthWithoutDeadlock(t *testing.T) {
	for _, threads := range []int{1, 3} {
		p := newProject(t)
		p.Runner.Environment.Threads = threads
		loop := `
    Each: {type: loop-iterator, iterationTarget: T, parameters: {variableToIterate: i, startingValue: 1, endValue: 3, concurrency: Concurrent}}
    T: %s
  variables: {i: ""}`
		p.Job("inner.orch.yaml", fmt.Sprintf(loop, fmt.Sprintf("{type: meet, parameters: {count: %d}}", threads)))
		p.Job("middle.orch.yaml", fmt.Sprintf(loop, "{type: run-orchestration, parameters: {orchestrationJob: inner}}"))
		result := p.Run(fmt.Sprintf(loop, "{type: run-orchestration, parameters: {orchestrationJob: middle}}"), "success")
		if p.peak != threads || len(result.Steps) != 1+3*(2+3*(2+3)) {
			t.Errorf("%d threads: %d steps, %d at once", threads, len(result.Steps), p.peak)
		}
	}
}

func TestCopiedVariablesStayOnTheirBranchAndSharedOnesDoNot(t *testing.T) {
	p := newProject(t)
	p.Run(`
    Start: {type: start, transitions: {unconditional: [Set, Wait]}}
    Set: {type: update-scalar, parameters: {scalarsToUpdate: [[own, new], [all, new]]}, transitions: {success: Here}}
    Here: {type: say, parameters: {text: "here ${own} ${all}"}, transitions: {success: Signal}}
    Signal: {type: meet, parameters: {count: 2}, transitions: {success: Both}}
    Wait: {type: meet, parameters: {count: 2}, transitions: {success: There}}
    There: {type: say, parameters: {text: "there ${own} ${all}"}, transitions: {success: Both}}
    Both: {type: and, transitions: {unconditional: After}}
    After: {type: say, parameters: {text: "after ${own} ${all}"}}
  variables:
    own: old
    all: {metadata: {scope: SHARED}, defaultValue: old}`, "success")
	p.heard("here new new", "there old new", "after old new")
}

func TestAutomaticVariables(t *testing.T) {
	p := newProject(t)
	p.Job("a/child.orch.yaml", `
    Tell: {type: say, parameters: {text: "${[job_name, sysvar.thisPipeline.fullName, component_name, task_id, run_history_id, project_name,
      sysvar.environment.name, environment_default_schema, timestamp >= queued_time, error_message]}"}}`)
	p.Run("\n    Call: {type: run-orchestration, parameters: {orchestrationJob: a/child}}", "success")
	p.heard("child,a/child,Tell,2,1,shop,dev,main,true,")
	p.Refuses(`
    A: {type: say, parameters: {text: "${sysvar.thisComponent.rowCount}"}}
    B: {type: say, postProcessing: {updateOutputMessage: "${sysvar.thisComponent.rowCont}"}}
    C: {type: say, parameters: {text: "${job_nam}"}}`,
		`"A": text: unknown variable "sysvar.thisComponent.rowCount"`, `did you mean "sysvar.thisComponent.rowCount"`, `did you mean "job_name"`)
}

func TestResultsAreExportedAfterSuccessAndFailure(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Bad"}
	result := p.Run(`
    Good:
      type: say
      parameters: {count: 7}
      transitions: {success: Bad}
      postProcessing:
        updateScalarVariables: [[n, "${sysvar.thisComponent.rowCount + 1}"], [n, "${n * 2}"]]
        updateOutputMessage: "now ${n}"
    Bad: {type: say, exportMappings: [[Message, text], {fromName: Status, mapTo: status}], transitions: {failure: Tell}}
    Tell: {type: say, parameters: {text: "${n} ${text} ${status}"}}
  variables: {n: {type: NUMBER}, text: "", status: ""}`, "success")
	p.heard("Good", "Bad", "16 Bad is broken FAILED")
	p.Contains(result.Steps[0].Message, "now 16")
}

func TestATimeoutEndsAStepAndAllInsideIt(t *testing.T) {
	p := newProject(t)
	p.Job("slow.orch.yaml", `
    Hang: {type: hang, transitions: {failure: Never}}
    Never: {type: say}`)
	p.Run(`
    Call: {type: run-orchestration, timeout: 50ms, parameters: {orchestrationJob: slow}, transitions: {failure: Query}}
    Query:
      type: sql-executor
      parameters: {timeout: 0.05, sqlScript: "SELECT sum(a.range * b.range) FROM range(10000000) a, range(10000000) b"}
      transitions: {failure: Tell}
    Tell: {type: say, parameters: {text: "${error_message}"}}`, "success: Call=failed Hang=failed Query=failed Tell=success")
	p.heard(`"Query" did not finish within its timeout of 50ms`)
}

func TestCancellingFollowsNoFurtherLink(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.onHang = cancel
	result := p.Wants(p.Execute(ctx, `
    Hang: {type: hang, transitions: {unconditional: Next}}
    Next: {type: say}`), "failed: Hang=failed")
	if run, err := p.History.Run(t.Context(), result.ID); err != nil || run.Status != "cancelled" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestGivenVariables(t *testing.T) {
	p := newProject(t)
	const components = `
    A: {type: say, parameters: {text: "${[region, limit + 1, shops.city[1], extra]}"}}
  variables:
    region: eu
    limit: {metadata: {type: NUMBER}, defaultValue: "5"}
    hidden: {metadata: {visibility: PRIVATE}}
    shops: {type: GRID, columns: {id: NUMBER, city: TEXT}}`
	p.Variables = map[string]string{"limit": "7", "extra": "x", "shops": `[[1, "Bern"], [2, "Graz"]]`}
	p.Run(components, "success")
	p.heard("eu,8,Graz,x")
	for name, want := range map[string]string{"limit": "is a NUMBER", "hidden": "is private", "regoin": `did you mean "region"`, "shops": "as JSON"} {
		p.Variables = map[string]string{"extra": "", name: "1; DROP"}
		p.Refuses(components, want)
	}
	p.Variables = map[string]string{"extra": "", "shops": `[[1, "Bern"]], [2, "Graz"]]`}
	p.Refuses(components, "as JSON")
}

func TestWrongLinksAreRefusedTogether(t *testing.T) {
	newProject(t).Refuses(strings.Join([]string{"",
		"    If: {type: if, parameters: {condition1: '1 +'}, transitions: {success: Retry, true: Loop}}",
		"    Retry: {type: retry, parameters: {numberOfRetries: many}}",
		"    Loop: {type: loop-iterator, iterationTarget: T, parameters: {variableToIterate: i, startingValue: 1, endValue: 2}}",
		"    T: {type: say, timeout: soon, transitions: {success: Retry}}"}, "\n"),
		"if has no link success", "is not a JavaScript expression", `"many" is not a whole number`, "needs the name of the one component",
		`"T" has transitions of its own`, `unknown variable "i"`, `:6: component "T": timeout: "soon"`)
}

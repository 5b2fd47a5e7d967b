package flow

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestResumeGoesOnInsideChildJobsAndIteratorsWithTheirVariables(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"load b 2"}
	p.Job("child.orch.yaml", `
    Before: {type: say, parameters: {text: "before ${t}"}, transitions: {success: Each}}
    Each: {type: loop-iterator, iterationTarget: Load, parameters: {variableToIterate: i, startingValue: 1, endValue: 3, breakOnFailure: Yes}}
    Load: {type: say, parameters: {text: "load ${t} ${i}"}}
  variables: {t: "", i: ""}`)
	p.SQL("CREATE TABLE todo AS FROM (VALUES ('a'), ('b'), ('c')) v(t)")
	p.Variables = map[string]string{"given": "g"}
	first := p.Run(`
    Stamp: {type: update-scalar, parameters: {scalarsToUpdate: [[stamp, "${project_name}"]]}, transitions: {success: Each}}
    Each: {type: table-iterator, iterationTarget: Call, transitions: {success: Done},
      parameters: {targetTable: todo, orderBy: t, columnMapping: [[t, t]]}}
    Call: {type: run-orchestration, parameters: {orchestrationJob: child, setScalarVariables: [[t, "${t}"]]}}
    Done: {type: say, parameters: {text: "done ${stamp} ${given} ${run_history_id}"}}
  variables: {stamp: "", t: "", given: ""}`, "failed")
	p.said, p.Variables = nil, nil
	p.SQL("DELETE FROM todo")
	p.Runner.Environment.Project = "renamed"

	second := p.Resume(first.ID, "failed")
	p.heard("load b 2")
	p.broken = nil
	p.Resume(second.ID, "success")
	p.heard("load b 2", "load b 3", "done shop g 1")
}

func TestResumeRepeatsTheFailureThatEndedTheJobButNotOneThatWasDealtWith(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Fast", "Load"}
	first := p.Run(`
    Fast: {type: say, transitions: {success: Or, failure: Slow}}
    Slow: {type: say, transitions: {success: Or}}
    Or: {type: or, transitions: {unconditional: Load}}
    Load: {type: say, transitions: {success: Publish, failure: Mail, unconditional: Tidy}}
    Publish: {type: say}
    Tidy: {type: say}
    Mail: {type: say, transitions: {unconditional: End}}
    End: {type: end-failure}
    Other: {type: say}`, "failed")
	p.said = nil
	second := p.Resume(first.ID, "failed")
	p.heardInAnyOrder("Load", "Mail", "Tidy")
	p.broken = nil
	p.Resume(second.ID, "success")
	p.heardInAnyOrder("Load", "Publish", "Tidy")
}

func TestResumeAfterACancelKeepsGridsAndFinishedBranches(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.onHang = cancel
	const components = `
    Each: {type: loop-iterator, iterationTarget: Add, transitions: {success: Wait}, parameters: {variableToIterate: i, startingValue: 1, endValue: 3}}
    Add: {type: append-to-grid, parameters: {targetGridVariable: g, valuesGrid: [["${i}-${project_name}"]]}}
    Wait: {type: %s, parameters: {text: "${g.n}"}}
  variables: {i: "", g: {type: GRID, scope: SHARED, columns: [n], defaultValue: [[0]]}}`
	first := p.Wants(p.Execute(ctx, fmt.Sprintf(components, "hang")), "failed")
	p.Job("main.orch.yaml", fmt.Sprintf(components, "say"))
	p.Runner.Environment.Project = "renamed"
	p.Resume(first.ID, "success: Each=skipped Wait=success")
	p.heard("0,1-shop,2-shop,3-shop")
}

func TestResumeKnowsPassesByTheirValuesWhenTheListIsEdited(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"bad"}
	const components = `
    Each: {type: fixed-iterator, iterationTarget: Say, parameters: {variablesToIterate: v, iterationValues: [%s], concurrency: Concurrent}}
    Say: {type: say, parameters: {text: "${v}"}}
  variables: {v: ""}`
	first := p.Run(fmt.Sprintf(components, "bad, a, b"), "failed")
	p.said = nil
	p.Job("main.orch.yaml", fmt.Sprintf(components, "a, b, b, good"))
	p.Resume(first.ID, "success")
	p.heardInAnyOrder("b", "good")
}

func TestResumeStartsARolledBackTransactionAgain(t *testing.T) {
	for _, handler := range []string{"", ", failure: Rollback"} {
		p := newProject(t)
		p.broken = []string{"Check"}
		p.SQL("CREATE SCHEMA s", "CREATE TABLE s.t (n INT)")
		first := p.Run(`
    Before: {type: sql-executor, parameters: {sqlScript: "USE s; BEGIN; INSERT INTO t VALUES (1)"}, transitions: {success: Done}}
    Done: {type: commit, transitions: {success: Begin}}
    Begin: {type: begin, transitions: {success: Insert}}
    Insert: {type: sql-executor, parameters: {sqlScript: INSERT INTO t VALUES (2)}, transitions: {success: Check}}
    Check: {type: say, transitions: {success: Commit`+handler+`}}
    Commit: {type: commit}
    Rollback: {type: rollback, transitions: {unconditional: End}}
    End: {type: end-failure}
    Start: {type: start, transitions: {unconditional: Before}}`, "failed")
		p.Holds("FROM s.t", "[[1]]")
		p.broken = nil
		p.Resume(first.ID, "success")
		p.Holds("FROM s.t ORDER BY 1", "[[1] [2]]")
	}
}

func TestTheHistoryHoldsNoSecretAndResumeReadsItAgain(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Stop"}
	first := p.Run(`
    Set: {type: update-scalar, transitions: {success: Stop},
      parameters: {scalarsToUpdate: [[key, "k-${secret.key}"], [upper, "${secret.key.toUpperCase()}"], [url, "pg://u:typed-in@h"]]}}
    Stop: {type: say, transitions: {success: Use}}
    Use: {type: say, parameters: {text: "${key}"}, transitions: {success: Lost}}
    Lost: {type: say, parameters: {text: "${url}"}}
  variables: {key: "", upper: "", url: ""}`, "failed")
	p.said, p.broken, p.Secrets["key"] = nil, nil, "rotated"
	second := p.Resume(first.ID, "failed")
	p.heard("Stop", "k-rotated")
	p.Contains(second.Message, `"url" held a password`)
	for _, id := range []int64{first.ID, second.ID} {
		steps, err := p.History.Steps(t.Context(), id)
		p.Must(err)
		for _, step := range steps {
			for _, password := range []string{"hunter2", "typed-in", "rotated"} {
				if text := strings.ToLower(step.Message + string(step.State)); strings.Contains(text, password) {
					t.Errorf("the history holds %s", text)
				}
			}
		}
	}
}

func TestTheHistoryHoldsNoPartOfASecretThatBeginsWithAnother(t *testing.T) {
	p := newProject(t)
	p.Secrets["host"], p.Secrets["user"], p.Secrets["password"] = "shop", "shopper", "shopper-s3cret"
	run := p.Run(`
    Set: {type: update-scalar, parameters: {scalarsToUpdate: [[login, "${secret.host} ${secret.user} ${secret.password}"]]}}
  variables: {login: ""}`, "success")
	steps, err := p.History.Steps(t.Context(), run.ID)
	p.Must(err)
	p.Contains(string(steps[0].State), `\u0000host\u0000 \u0000user\u0000 \u0000password\u0000"`)
}

func TestResumeAddsToWhatLaterPassesAndOtherBranchesCounted(t *testing.T) {
	for _, how := range [][2]string{{"COPIED", "Sequential"}, {"SHARED", "Sequential"}, {"SHARED", "Concurrent"}} {
		p := newProject(t)
		p.broken = []string{"10"}
		p.Job("child.orch.yaml", `
    One: {type: say, parameters: {count: 1000}, transitions: {success: Load}}
    Load: {type: say, parameters: {text: "${i}"}, transitions: {success: Count}}
    Count: {type: say, parameters: {count: "${i}"}}
  variables: {i: ""}`)
		first := p.Run(fmt.Sprintf(`
    Each: {type: fixed-iterator, iterationTarget: Call, transitions: {success: Tell},
      parameters: {variablesToIterate: i, iterationValues: [1, 10, 100], concurrency: %s}}
    Call:
      type: run-orchestration
      parameters: {orchestrationJob: child, setScalarVariables: [[i, "${i}"]]}
      postProcessing: {updateScalarVariables: [[total, "${total + (sysvar.thisComponent.status == 'SUCCESS' ? sysvar.thisComponent.rowCount : 0)}"]]}
    Tell: {type: say, parameters: {text: "total ${total}"}}
  variables: {i: "", total: {type: NUMBER, scope: %s, defaultValue: 0}}`, how[1], how[0]), "failed")
		p.said, p.broken = nil, nil
		p.Resume(first.ID, "success")
		p.heard("10", "Count", "total 3111")
	}
}

func TestResumeForgetsWhatTheFailureBranchSet(t *testing.T) {
	p := newProject(t)
	p.broken = []string{"Load", "Mail"}
	first := p.Run(`
    Load: {type: say, transitions: {success: Tell, failure: Note}}
    Note: {type: update-scalar, parameters: {scalarsToUpdate: [[state, bad]]}, transitions: {success: Mail}}
    Mail: {type: say, transitions: {success: End}}
    End: {type: end-failure}
    Tell: {type: say, parameters: {text: "${state}"}}
  variables: {state: {scope: SHARED, defaultValue: good}}`, "failed")
	p.said, p.broken = nil, nil
	p.Resume(first.ID, "success")
	p.heard("Load", "good")
}

func TestResumeStartsAChildAgainIfItsArgumentWasChanged(t *testing.T) {
	p := newProject(t)
	p.broken, p.Variables = []string{"load b"}, map[string]string{"day": "b"}
	p.Job("child.orch.yaml", `
    Prepare: {type: say, parameters: {text: "prepare ${day}"}, transitions: {success: Load}}
    Load: {type: say, parameters: {text: "load ${day}"}}
  variables: {day: "", stamp: ""}`)
	first := p.Run(`
    Call: {type: run-orchestration, parameters: {orchestrationJob: child, setScalarVariables: [[day, "${day}"], [stamp, "${Math.random()}"]]}}
  variables: {day: "", other: ""}`, "failed")
	p.said, p.Variables = nil, map[string]string{"other": "x"}
	second := p.Resume(first.ID, "failed")
	p.heard("load b")
	p.Variables = map[string]string{"day": "c"}
	p.Contains(p.Resume(second.ID, "success").Findings.Error(), `earlier value of "day"`)
	p.heard("prepare c", "load c")
}

func TestResumeRedoesATransactionHoweverItWasUndone(t *testing.T) {
	for name, middle := range map[string]string{
		"by a child":             `{type: run-orchestration, parameters: {orchestrationJob: child}, transitions: {success: Commit}}`,
		"before a failing alert": `{type: say, parameters: {text: Check}, transitions: {success: Commit, failure: Rollback}}`,
		"on a condition":         `{type: if, parameters: {condition1: "project_name == 'mended'"}, transitions: {true: Commit, false: GiveUp}}`,
	} {
		p := newProject(t)
		p.broken = []string{"Check", "Alert"}
		p.SQL("CREATE TABLE t (n INT)")
		p.Job("child.orch.yaml", `
    Check: {type: say, transitions: {failure: Rollback}}
    Rollback: {type: rollback, transitions: {success: End}}
    End: {type: end-failure}`)
		first := p.Run(`
    Start: {type: start, transitions: {unconditional: Insert}}
    Insert: {type: sql-executor, parameters: {sqlScript: "BEGIN; INSERT INTO t VALUES (1)"}, transitions: {success: Middle}}
    Middle: `+middle+`
    Commit: {type: commit}
    Rollback: {type: rollback, transitions: {success: Alert}}
    Alert: {type: say}
    GiveUp: {type: rollback, transitions: {success: End}}
    End: {type: end-failure}`, "failed")
		p.broken, p.Runner.Environment.Project = nil, "mended"
		p.Resume(first.ID, "success")
		p.Holds("FROM t -- "+name, "[[1]]")
	}
}

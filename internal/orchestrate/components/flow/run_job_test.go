package flow

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/job"
)

const numbersJob = `
    In: {type: table-input, parameters: {targetTable: words}}
    Some: {type: filter, sources: In, parameters: {filterConditions: [[s, Not, Equal to, "${except}"]]}}
    Cast: {type: calculator, sources: Some, parameters: {includeInputColumns: No, calculations: [["s::INT", n]]}}
    Save: {type: rewrite-table, sources: Cast, parameters: {schema: mart, targetTable: numbers}}
  variables: {except: ""}`

func TestATransformationSeesEarlierTablesAndAFailureKeepsTheOldOne(t *testing.T) {
	p := newProject(t)
	p.Job("numbers.tran.yaml", numbersJob)
	result := p.Run(`
    Make: {type: sql-executor, parameters: {sqlScript: "CREATE TABLE words AS FROM (VALUES ('1'), ('2'), ('x')) t(s)"}, transitions: {success: Good}}
    Good: {type: run-transformation, parameters: {transformationJob: numbers, setScalarVariables: [[except, x]]}, transitions: {success: Bad}}
    Bad: {type: run-transformation, parameters: {transformationJob: numbers.tran.yaml}}`,
		"failed: Make=success Good=success Save=success Bad=failed Save=failed")
	if step := result.Steps[2]; step.Job != "numbers.tran.yaml" || step.Rows != 2 || result.Steps[1].Rows != 2 {
		t.Errorf("got %+v", result.Steps)
	}
	p.Contains(result.Message, `main.orch.yaml: component "Bad": numbers.tran.yaml: component "Save"`)
	p.Holds("FROM mart.numbers", "[[1] [2]]")
}

func TestATransformationLetsGoOfAWarehouseThatIsNotOfTheExpectedKind(t *testing.T) {
	p := newProject(t)
	p.Runner.Environment.Scheme = "snowflake"
	p.Job("numbers.tran.yaml", numbersJob)
	result := p.Run(`
    Call: {type: run-transformation, parameters: {transformationJob: numbers}}`, "failed")
	if !strings.HasSuffix(result.Message, "the warehouse is duckdb, which could not be told as the run began; run it again") {
		t.Errorf("got %s", result.Message)
	}
}

func TestAMissingTableIsPinnedToItsReader(t *testing.T) {
	p := newProject(t)
	p.Job("numbers.tran.yaml", numbersJob)
	p.Job("child.orch.yaml", `
    Inner: {type: run-transformation, parameters: {transformationJob: moved/numbers}}`)
	result := p.Run(`
    Outer: {type: run-orchestration, parameters: {orchestrationJob: child}}`, "failed: Outer=failed Inner=failed In=failed")
	p.Contains(result.Findings.Error(), "using numbers.tran.yaml")
}

func TestMistakesInEveryReachableJobAreRefusedTogether(t *testing.T) {
	p := newProject(t)
	p.Job("numbers.tran.yaml", numbersJob)
	p.Job("child.orch.yaml", `
    Mail: {type: send-pigeon}
    Again: {type: run-orchestration, parameters: {orchestrationJob: ./main}}`)
	p.Refuses(`
    A: {type: run-orchestration, parameters: {orchestrationJob: child}}
    B: {type: run-transformation, parameters: {transformationJob: numbrs}}
    C: {type: run-transformation, parameters: {transformationJob: numbers, setScalarVariables: [[excepx, x]]}}
    D: {type: run-transformation, parameters: {transformationJob: child.orch.yaml}}`,
		`child.orch.yaml:3: component "Mail": type: send-pigeon is not supported`,
		"main.orch.yaml -> child.orch.yaml -> main.orch.yaml",
		`did you mean "numbers.tran.yaml"?`, `did you mean "except"?`, "call it with run-orchestration")
}

func TestVariablesGoDownAndPublicOnesComeUp(t *testing.T) {
	p := newProject(t)
	p.Runner.Environment.Variables = []job.Variable{{Name: "tier", Shared: true}}
	p.Job("child.orch.yaml", `
    Set: {type: update-scalar, parameters: {scalarsToUpdate: [[out, "${rows.b.join('+')}"], [tier, gold]]}, transitions: {success: Add}}
    Add: {type: append-to-grid, parameters: {targetGridVariable: rows, valuesGrid: [[z, "${out}"]]}}
  variables: {out: "", hidden: {visibility: PRIVATE}, rows: {type: GRID, columns: [a, b]}}`)
	const components = `
    Call:
      type: run-orchestration
      parameters:
        orchestrationJob: child
        setGridVariables: [{variable: rows, status: grid, gridValues: {fromGrid: {variable: g, columns: ["", x]}}}]
      postProcessing:
        updateScalarVariables: [[got, "${sysvar.childPipeline.vars.%s}"]]
        updateGridVariables: [[g, rows]]
      transitions: {success: Tell}
    Tell: {type: say, parameters: {text: "${got} ${tier} ${g.y}"}}
  variables: {got: "", g: {type: GRID, columns: [x, y], defaultValue: [[1, a], [2, b]]}}`
	p.Run(fmt.Sprintf(components, "out"), "success")
	p.heard("1+2 gold 1,2,1+2")
	p.Contains(p.Run(fmt.Sprintf(components, "hidden"), "failed").Message, `unknown variable "sysvar.childPipeline.vars.hidden"`)
}

func TestRecursionNeedsAnEnd(t *testing.T) {
	p := newProject(t)
	const components = `
    If: {type: if, parameters: {condition1: "%s"}, transitions: {true: [Left, Right], false: Leaf}}
    Left: &call {type: run-orchestration, parameters: {orchestrationJob: main, setScalarVariables: [[n, "${n - 1}"]]}, transitions: {failure: Leaf}}
    Right: *call
    Leaf: {type: say, parameters: {text: "${n}"}}
  variables: {n: {type: NUMBER, defaultValue: 2}}`
	p.Run(fmt.Sprintf(components, "n > 0"), "success")
	p.heard("0", "0", "0", "0")
	p.Contains(p.Run(fmt.Sprintf(components, "true"), "failed").Message, "give the recursion an end")
}

func TestAJobNamedDuringTheRunIsCheckedBeforeItStarts(t *testing.T) {
	p := newProject(t)
	p.Job("a.orch.yaml", "\n    A: {type: say}")
	p.Job("b.orch.yaml", "\n    B: {type: say, transitions: {success: Odd}}\n    Odd: {type: send-pigeon}")
	result := p.Run(`
    Each: {type: fixed-iterator, iterationTarget: Call, parameters: {variablesToIterate: name, iterationValues: [a, b]}}
    Call: {type: run-orchestration, parameters: {orchestrationJob: "${name}"}}
  variables: {name: none}`, "failed: Each=failed Call=success A=success Call=failed")
	p.Contains(result.Message, "send-pigeon is not supported")
}

func TestSharedJobsOfALibrary(t *testing.T) {
	p := newProject(t)
	p.Runner.Environment.Libraries = map[string]job.Folder{"Tools": job.Folder(filepath.Join(p.Dir, "lib"))}
	p.File("lib/"+job.SharedFile, `
pipelines:
- pipeline: greet.orch.yaml
  id: greet
  parameters:
    who: {required: true}
    word: {default: Hello}
    line: {exportAllowed: true}
- {pipeline: greet.orch.yaml, id: old, enabled: false}`)
	p.Job("lib/helper.orch.yaml", "\n    Helper: {type: say}")
	p.Job("helper.orch.yaml", "\n    Namesake: {type: say}")
	p.Job("lib/greet.orch.yaml", `
    Set: {type: update-scalar, parameters: {scalarsToUpdate: [[line, "${word}, ${who}"]]}, transitions: {success: Help}}
    Help: {type: run-orchestration, parameters: {orchestrationJob: helper}}
  variables: {who: "", word: "", line: "", other: ""}`)
	p.Run(`
    Greet:
      type: run-shared-pipeline
      parameters: {pipelineName: Tools#greet, version: [Latest], setScalarVariables: [[who, Ada]]}
      exportMappings: [[line, got]]
      transitions: {success: Tell}
    Tell: {type: say, parameters: {text: "${got}"}}
  variables: {got: ""}`, "success")
	p.heard("Helper", "Hello, Ada")
	p.Refuses(`
    A: {type: run-shared-pipeline, parameters: {pipelineName: Tools#greet, setScalarVariables: [[other, x]]}}
    B: {type: run-shared-pipeline, parameters: {pipelineName: Tools#old}}
    C: {type: run-shared-pipeline, parameters: {pipelineName: Tools#gret}}
    D: {type: run-shared-pipeline, parameters: {pipelineName: Other#greet}}`,
		`needs a value for "who"`, `has no parameter "other"`, "is not enabled", `did you mean "greet"`, `"Other" is not among the libraries`)
}

func TestACallMayGiveAnEnvironmentVariableAnotherValue(t *testing.T) {
	p := newProject(t)
	p.Runner.Environment.Variables = []job.Variable{{Name: "tier", Shared: true}}
	p.Job("inner.orch.yaml", `
    Tell: {type: say, parameters: {text: "inner ${tier}"}}`)
	p.Job("child.orch.yaml", "\n    Call: {type: run-orchestration, parameters: {orchestrationJob: inner}}")
	p.Run(`
    Call: {type: run-orchestration, parameters: {orchestrationJob: child, setScalarVariables: [[tier, gold]]}, transitions: {success: Tell}}
    Tell: {type: say, parameters: {text: "outer ${tier}"}}`, "success")
	p.heard("inner gold", "outer ")
}

package canvas_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/millrace/millrace/internal/canvas"
	"github.com/millrace/millrace/internal/orchestrate"
	steps "github.com/millrace/millrace/internal/orchestrate/components"
	transforms "github.com/millrace/millrace/internal/transform/components"
)

var specs = orchestrate.Catalog{Steps: steps.All(), Transforms: transforms.All()}.Specs()

const orchestration = `# Nightly
type: orchestration
pipeline:
  components:
    # First
    Load: # from the shop
      type: of-a-vendor
      parameters: &shared
        rows: 10 # enough
      transitions:
        success: [Build]
    Build:
      type: of-a-vendor
      parameters: *shared
  variables:
    day: monday # any
    size: {type: NUMBER, defaultValue: 1}
design:
  components:
    Load:
      position: {x: 0, y: 0}
      tempMetlId: 7
`

const transformation = `type: transformation
pipeline:
  components:
    A: {type: table-input}
    B: {type: table-input}
    Join:
      type: join
      sources: [A, B]
      parameters:
        mainTable: A
        joins:
        - [B, "", Inner]
    Free:
      type: sql
      sources: B
      parameters:
        query: SELECT * FROM $T{B}
`

func apply(t *testing.T, path, text, edits string) (string, error) {
	t.Helper()
	var list []canvas.Edit
	if err := json.Unmarshal([]byte("["+edits+"]"), &list); err != nil {
		t.Fatal(err)
	}
	edited, err := canvas.Apply(path, []byte(text), specs, list)
	return string(edited), err
}

func TestAnEditChangesOnlyItsOwnLines(t *testing.T) {
	for _, c := range []struct {
		text, edits string
		replaced    []string
	}{
		{orchestration, `{"move": {"component": "Load", "position": {"x": 16.5, "y": 0}}}`, []string{"x: 0", "x: 16.5"}},
		{strings.Replace(orchestration, " {x: 0, y: 0}", "\n        x: 0\n        y: 0", 1), `{"move": {"component": "Load", "position": {"x": 0, "y": 8}}}`, []string{"y: 0", "y: 8"}},
		{orchestration, `{"set": {"component": "Build", "parameters": {"rows": "10"}}}`, nil},
		{orchestration, `{"set": {"component": "Build", "parameters": {"rows": 11}, "skipped": true}}`, []string{" *shared\n", "\n        rows: 11\n      skipped: true\n"}},
		{orchestration, `{"link": {"from": "Load", "to": "Build", "on": "failure"}}`, []string{"[Build]\n", "[Build]\n        failure:\n        - \"Build\"\n"}},
		{orchestration, `{"unlink": {"from": "Load", "to": "Build", "on": "success"}}`, []string{"      transitions:\n        success: [Build]\n", ""}},
		{orchestration, `{"remove": "Build"}`, []string{"      transitions:\n        success: [Build]\n    Build:\n      type: of-a-vendor\n      parameters: *shared\n", ""}},
		{orchestration, `{"rename": {"component": "Load", "to": "Fetch"}}, {"rename": {"component": "Build", "to": "Make"}}`, []string{"Load", "Fetch", "Build", "Make"}},
		{orchestration, `{"setVariable": {"name": "day", "value": "friday"}}, {"setVariable": {"name": "size", "type": "NUMBER", "value": "1"}}`, []string{"monday", "friday"}},
		{orchestration, `{"removeVariable": "size"}`, []string{"    size: {type: NUMBER, defaultValue: 1}\n", ""}},
		{transformation, `{"set": {"component": "A", "other": {"rows": [["a", null]]}}}`, []string{"A: {type: table-input}", "A: {type: table-input, rows: [[a, ~]]}"}},
		{transformation, `{"rename": {"component": "B", "to": "C"}}`, []string{"B:", "C:", "B]", "C]", `[B, ""`, "[C, B", ": B", ": C", "SELECT * FROM $T{B}", `"SELECT * FROM $T{C}"`}},
	} {
		want := strings.NewReplacer(c.replaced...).Replace(c.text)
		if got, err := apply(t, "job.yaml", c.text, c.edits); got != want {
			t.Errorf("%s gave %v\n%s\nand should give\n%s", c.edits, err, got, want)
		}
	}
}

func TestRefusedEdits(t *testing.T) {
	for edit, want := range map[string]string{
		`{}`: "0 keys", `{"remove": "Load", "removeNote": "1"}`: "2 keys", `{"remove": "Lod"}`: `"Load"`,
		`{"add": {"name": "Load", "type": "start"}}`:                     "taken",
		`{"rename": {"component": "Load", "to": "Build"}}`:               "taken",
		`{"link": {"from": "Load", "to": "Build", "on": "source"}}`:      "transformation",
		`{"unlink": {"from": "Build", "to": "Load", "on": "success"}}`:   "no link",
		`{"set": {"component": "Load", "other": {"sources": []}}}`:       "of its own",
		`{"setVariable": {"name": "n", "type": "NUMBER", "value": "x"}}`: "number",
	} {
		if _, err := apply(t, "job.yaml", orchestration, edit); err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
			t.Errorf("%s gave %v", edit, err)
		}
	}
}

// A form sends back all that it has read.
func TestSendingAModelBackChangesNoExample(t *testing.T) {
	paths, _ := doublestar.FilepathGlob("../../examples/**/*.{orch,tran}.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no examples")
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		model, err := canvas.Read(path, text, specs)
		if err != nil {
			t.Fatal(err)
		}
		var edits []canvas.Edit
		for _, c := range model.Components {
			edits = append(edits, canvas.Edit{Set: &canvas.ComponentChange{Component: c.Name, Parameters: c.Parameters, Other: c.Other}})
			if c.Position != nil {
				edits = append(edits, canvas.Edit{Move: &canvas.Placing{Component: c.Name, Position: *c.Position}})
			}
		}
		for _, link := range model.Links {
			edits = append(edits, canvas.Edit{Link: &link})
		}
		for _, v := range model.Variables {
			edits = append(edits, canvas.Edit{SetVariable: &v})
		}
		sent, _ := json.Marshal(edits)
		if got, err := apply(t, path, string(text), string(sent[1:len(sent)-1])); got != string(text) {
			t.Errorf("%s became, with %v:\n%s", path, err, got)
		}
	}
}

func TestEachTypeHasAGroup(t *testing.T) {
	for _, spec := range specs {
		if canvas.Describe(spec).Group == "" {
			t.Errorf("%s has none", spec.Type)
		}
	}
}

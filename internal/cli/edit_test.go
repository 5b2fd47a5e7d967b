package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/job"
)

const editedJob = "\ufeff" + `# Orders
type: "transformation"
pipeline:
  components:
    Orders:
      type: "table-input"
      parameters:
        schema:   'old'
        targetTable: "orders" # the replica
        columnNames:
        - "id"

    Rank: {type: rank, parameters: {includeInputColumns: Yes}}
    Odd:
      type: "carrier-pigeon"
      parameters:
        birds: [a, b]
design: {notes:   {}}
`

func (p jobProject) writeFile(name, text string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p jobProject) wantFile(name, want string) {
	p.Helper()
	if got, err := os.ReadFile(filepath.Join(p.dir, name)); err != nil || string(got) != want {
		p.Errorf("%s holds\n%s\nwant\n%s\n%v", name, got, want, err)
	}
}

func TestEditChangesOnlyWhatIsSet(t *testing.T) {
	p := jobProject{t, t.TempDir()}
	original := strings.ReplaceAll(editedJob, "\n", "\r\n")
	p.writeFile("a.tran.yaml", original)
	p.writeFile("b.orch.yaml", "pipeline: {components: {}}")
	for _, flags := range [][]string{nil, {"--component", "Orders", "--set", "schema=old", "--set", "database="}} {
		if got := p.millrace(exitDone, append([]string{"edit", "a.tran.yaml"}, flags...)...); got != "a.tran.yaml: unchanged\n1 file, 0 changed.\n" {
			t.Errorf("%v gives %s", flags, got)
		}
		p.wantFile("a.tran.yaml", original)
	}
	var report struct{ Files []editedFile }
	printed := p.millrace(exitDone, "edit", ".", "--json", "--component", "Orders", "--set", "targetTable=a=b, #c", "--set", "database=null")
	if err := json.Unmarshal([]byte(printed), &report); err != nil || len(report.Files) != 2 ||
		!report.Files[0].Changed || report.Files[1].Changed || report.Files[1].Message != "no such component" {
		t.Errorf("got %s, %v", printed, err)
	}
	p.millrace(exitDone, "edit", ".", "--component", "Odd", "--set", "anything=1")
	p.wantFile("a.tran.yaml", strings.NewReplacer(`"orders"`, `"a=b, #c"`,
		`- "id"`, "- \"id\"\r\n        database: \"null\"", "[a, b]", "[a, b]\r\n        anything: \"1\"").Replace(original))
	p.wantNoState()
}

func TestEditSavesNothingAfterAMistake(t *testing.T) {
	p := jobProject{t, t.TempDir()}
	p.writeFile("a.tran.yaml", editedJob)
	p.writeFile("b.tran.yaml", "pipeline: {components: {Orders: {type: distinct}}}")
	for flags, want := range map[string]string{
		"--component Orders --set shema=x":               `did you mean \"schema\"?`,
		"--component Orders --set schema=x":              "distinct has no such parameter",
		"--component Orders --set columnNames=x":         "takes a list",
		"--component Odd --set birds=x":                  "takes a list",
		"--component Rank --set includeInputColumns=Yep": "is not one of",
		"--component Order":                              `did you mean \"Orders\"?`,
		"--component Orders --set schema":                "KEY=VALUE",
		"--set schema=x":                                 "needs --component",
		"z.tran.yaml --component Odd --set a=b":          "z.tran.yaml",
	} {
		if got := p.millrace(exitUsage, strings.Fields("edit . --json "+flags)...); !strings.Contains(got, want) {
			t.Errorf("%s: want %s in %s", flags, want, got)
		}
		p.wantFile("a.tran.yaml", editedJob)
	}
}

func TestEditLeavesAloneTheComponentsThatShareAnAnchor(t *testing.T) {
	const shared = `pipeline:
  components:
    A: &whole
      type: table-input
      parameters: &parameters
        schema: &value old
    B: *whole
    C: {<<: *whole}
    D: {type: table-input, parameters: *parameters}
    E: {type: table-input, parameters: {<<: *parameters}}
    F: {type: table-input, parameters: {schema: *value}}
    G: {type: table-input}
`
	p := jobProject{t, t.TempDir()}
	for _, edited := range strings.Fields("A B C D E F G") {
		p.writeFile("a.tran.yaml", shared)
		p.millrace(exitDone, "edit", ".", "--component", edited, "--set", "schema=new")
		j, err := job.Folder(p.dir).ReadJob("a.tran.yaml")
		if err != nil || len(j.Components) != 7 {
			t.Fatal(j, err)
		}
		for _, c := range j.Components {
			want := "schema(old)"
			switch c.Name {
			case edited:
				want = "schema(new)"
			case "G":
				want = ""
			}
			if got := c.Written(); got != want {
				t.Errorf("after an edit of %s, %s has %s", edited, c.Name, got)
			}
		}
	}
}

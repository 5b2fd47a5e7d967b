package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	agent "github.com/millrace/millrace/internal/changefile/agenttest"
)

func TestChanges(t *testing.T) {
	p := jobProject{t, t.TempDir()}
	a := agent.New(t, filepath.Join(p.dir, "lake"))
	a.Write("2", agent.Read(1, 1, "a=b"), agent.Read(1, 9007199254740993, "<b>"), agent.Update(2, 1, "__debezium_unavailable_value"))
	last := a.Write("1", agent.Update(2, 1, "__debezium_unavailable_value"), agent.Delete(3, 1), agent.Create(3, 5, "a=b"), agent.Create(4, 6, "x,y"), agent.Read(9, 6, "x,y"))
	a.Table, a.Key = "depot/public/items", []string{"name"}
	a.Write("1", agent.Create(1, 77, "a=b"))

	lines := strings.Split(p.millrace(0, "changes", "lake", "--table", "shop.public.*"), "\n")
	for i, want := range map[int]string{
		1: `{"database":"shop","table":"public.items","op":"r","time":"2024-01-01T00:10:00Z","sequence":"0000000000000000:000000000000000a","before":null,"after":{"id":9007199254740993,"name":"<b>"},`,
		2: `"tx":"2","sequence":"000000000000000b:000000000000000f","before":null,"after":{"id":1},"unchanged":["name"],"file":`,
		3: `"before":{"id":1},"after":null,"file":"` + last + `"}`,
		6: `{"database":"shop","table":"public.items","op":"recopy","time":"2024-01-01T01:30:00Z"}`,
	} {
		if !strings.Contains(lines[i], want) {
			t.Errorf("line %d is %s, want %s", i, lines[i], want)
		}
	}
	brief := func(status int, args ...string) string {
		var document struct {
			Status string
			Events []struct {
				Op            string
				Before, After struct{ ID int }
			}
		}
		if err := json.Unmarshal([]byte(p.millrace(status, append([]string{"changes", "file://lake", "--json"}, args...)...)), &document); err != nil {
			t.Fatal(err)
		}
		for _, e := range document.Events {
			document.Status += fmt.Sprint(" ", e.Op, max(e.Before.ID, e.After.ID))
		}
		return document.Status
	}
	for args, want := range map[string]string{
		"--key 1":             "success r1 u1 d1 c5 recopy0",
		"--key 05":            "success d1 c5 recopy0",
		"--key a=b":           "success c77",
		"--key ID=6,name=x,y": "success c6 recopy0 r6",
		"--since yesterday":   "failed",
		"--since 2024-01-01T00:20:00Z --until 2024-01-01T00:30:00Z": "success u1 d1 c5",
		"--table itmes":                        "failed",
		"--table shop.public.items --key text": "failed",
	} {
		if got := brief(2*strings.Count(want, "failed"), strings.Fields(args)...); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
	if err := os.Truncate(last, 900); err != nil {
		t.Fatal(err)
	}
	if got := p.millrace(1, "changes", "lake", "--json"); !strings.Contains(got, "items/1/2024/01/01/00/1.avro cannot be loaded") || brief(1) != "failed c77" {
		t.Error(got)
	}
	p.millrace(1, "changes", "nowhere")

	a.Table = "depot/public/ruined"
	if err := os.Truncate(a.Write("1", agent.Create(1, 77, "a")), 9); err != nil {
		t.Fatal(err)
	}
	if got := brief(1, "--table", "depot.*.*", "--key", "id=77"); got != "failed c77" {
		t.Errorf("a table that cannot be read: got %s", got)
	}
}

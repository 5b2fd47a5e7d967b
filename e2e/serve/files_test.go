package serve

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestFilesAreSavedByVersion(t *testing.T) {
	t.Parallel()
	d := newDesigner(t, map[string]string{".env": "PASSWORD=x", "big.csv": strings.Repeat("1\n", 5<<20), "a.orch.yaml": statement("SELECT 1")})
	const file = " /files/sql%2Fa.sql"
	first := d.ask("PUT"+file, object{"text": "one"}).Require(200).Header.Get("ETag")
	d.ask("PUT"+file, object{"text": "two"}).Require(428)

	statuses := make([]int, 8)
	var savers sync.WaitGroup
	for i := range statuses {
		savers.Go(func() { statuses[i] = d.ask("PUT"+file, object{"text": fmt.Sprint(i)}, first).Status })
	}
	savers.Wait()
	for i, status := range statuses {
		if won := d.onDisk("sql/a.sql") == fmt.Sprint(i); won && status != 200 || !won && status != 412 {
			t.Fatalf("the saves gave %v, and the file has %s", statuses, d.onDisk("sql/a.sql"))
		}
	}

	response, err := d.server.Client.Do(d.server.Request("GET", "/api/v1/file-events", nil))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	hear := func(text string) {
		t.Helper()
		for events.Scan() {
			if strings.Contains(events.Text(), text) {
				return
			}
		}
		t.Fatalf("no event has %s", text)
	}
	hear("event: tree")
	read := d.ask("GET"+file, nil).Require(200).Header.Get("ETag")
	d.Write("sql/a.sql", "x")
	now := d.ask("GET"+file, nil).Require(200, `"text":"x"`).Header.Get("ETag")
	hear(`"version":` + now + `,"change":"changed"`)
	d.ask("PUT"+file, object{"text": "mine"}, read).Require(412, "left as it is")
	d.ask("DELETE"+file, nil, read).Require(412)
	d.ask("POST"+file+"/move", object{"to": ".env"}).Require(409)
	d.ask("POST /files/sql/move", object{"to": "old/sql"}).Require(204)
	hear(`"change":"deleted"`)
	d.wantOnDisk("old/sql/a.sql", "x")
	d.ask("GET"+file, nil).Require(404)
	d.ask("DELETE /files/old", nil).Require(409)
	d.ask("DELETE /files/old%2Fsql%2Fa.sql", nil, now).Require(204)
	d.ask("DELETE /files/old%2Fsql", nil).Require(204)

	d.ask("PUT /files/raw.bin", object{"base64": "/wA="}).Require(200)
	d.wantOnDisk("raw.bin", "\xff\x00")
	d.ask("GET /files/raw.bin", nil).Require(200, `"base64":"/wA="`)
	d.ask("GET /files/big.csv", nil).Require(413)
	d.ask("PUT /files/bigger.csv", object{"text": strings.Repeat("1", 9<<20)}).Require(413)
	d.ask("PUT /folders/new", nil).Require(204)
	lacks(t, d.ask("GET /files", nil).Require(200, `"path":"new","kind":"folder"`, ".env").Body, ".millrace", ".saving")
	lacks(t, d.as("viewer").ask("GET /files", nil).Require(200, "a.orch.yaml").Body, ".env", "version")
}

func TestNoPathLeadsOutOfTheProjectOrIntoItsState(t *testing.T) {
	t.Parallel()
	const job, outer = "x.tran.yaml", "pipeline: {components: {Confidential: {type: nothing}}}"
	d, outside := newDesigner(t, map[string]string{"own.txt": "own", ".git/" + job: outer, ".millrace/" + job: outer}), t.TempDir()
	link := func(target, name string) error { return os.Symlink(target, filepath.Join(d.Dir, name)) }
	if err := errors.Join(os.WriteFile(filepath.Join(outside, job), []byte(outer), 0o600), link(outside, "out"), link(".millrace", "state"),
		link(filepath.Join(outside, job), "link.tran.yaml"), link(filepath.Join(outside, "new"), "dangling.tran.yaml"), link("own.txt", "inner.txt")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"../" + filepath.Base(outside) + "/" + job, filepath.Join(outside, job), "out/" + job, "state/" + job, ".git/" + job, "a/../.MILLRACE/" + job, "link.tran.yaml", "dangling.tran.yaml",
	} {
		at := url.PathEscape(name)
		for line, body := range map[string]any{
			"GET /files/" + at: nil, "PUT /files/" + at: object{"text": ""}, "DELETE /files/" + at: nil, "PUT /folders/" + at: nil,
			"POST /files/" + at + "/move": object{"to": "here"}, "POST /files/own.txt/move": object{"to": name},
			"GET /jobs/" + at: nil, "PATCH /jobs/" + at: object{"edits": []any{}}, "POST /jobs": object{"path": name}, "POST /jobs/" + at + "/draft": object{},
			"POST /jobs/" + at + "/compile": object{}, "POST /jobs/" + at + "/describe": object{"component": "A"}, "POST /jobs/" + at + "/sample": object{"component": "A"},
			"POST /validate": object{"paths": []string{name}}, "POST /tests": object{"drafts": object{name: ""}},
			"GET /syncs/" + at: nil, "PUT /syncs/" + at: object{"from": "sqlite:a.db"}, "PUT /schedules/s": object{"job": name, "every": "1h"},
		} {
			d.ask(line, body, "*").Require(400, "not a path among the project's files")
		}
		caller := fmt.Sprintf("pipeline: {components: {Call: {type: run-transformation, parameters: {transformationJob: %q}}}}", name)
		lacks(t, d.ask("POST /validate", object{"drafts": object{"a.orch.yaml": caller}}).Require(200, `"valid":false`).Body, "Confidential")
	}
	lacks(t, d.ask("GET /files", nil).Require(200, "inner.txt").Body+d.ask("POST /validate", object{}).Require(200).Body, "tran.yaml", `"out"`, "state")
	if left, _ := os.ReadDir(outside); len(left) != 1 || d.onDisk("out/"+job) != outer || d.onDisk(".git/"+job) != outer {
		t.Errorf("something outside has changed: %v", left)
	}
	d.ask("PUT /files/inner.txt", object{"text": "through"}, "*").Require(200)
	d.wantOnDisk("own.txt", "through")
}

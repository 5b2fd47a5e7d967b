package serve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
)

type object = map[string]any

// designer is a signed-in user of the routes for designing.
type designer struct {
	*harness.Project
	server *harness.Server
	token  string
}

func newDesigner(t *testing.T, files map[string]string) designer {
	p := harness.NewProject(t, files)
	p.Env = []string{"XDG_CONFIG_HOME=" + t.TempDir(), "HOME=" + t.TempDir()} // for the key of the secrets
	return designer{Project: p, server: p.Serve()}.as("editor")
}

// as adds a user who is named for a role.
func (d designer) as(role string) designer {
	d.server.Post("/api/v1/users", object{"name": role, "role": role, "password": harness.AdminPassword}).Require(201)
	var issued struct{ Token string }
	d.server.Post("/api/v1/tokens", object{"name": "test", "user": role}).Require(201).JSON(&issued)
	d.token = issued.Token
	return d
}

// ask takes a line such as GET /files, and perhaps the version to replace.
func (d designer) ask(line string, body any, version ...string) harness.Reply {
	d.T.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := d.server.Request(method, "/api/v1"+path, body)
	request.Header.Set("Authorization", "Bearer "+d.token)
	for _, v := range version {
		request.Header.Set("If-Match", v)
	}
	return d.server.Send(request)
}

func (d designer) onDisk(name string) string {
	text, _ := os.ReadFile(filepath.Join(d.Dir, name))
	return string(text)
}

func (d designer) wantOnDisk(name, want string) {
	d.T.Helper()
	if got := d.onDisk(name); got != want {
		d.T.Fatalf("%s is\n%s\nand should be\n%s", name, got, want)
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in %.3000s", word, text)
		}
	}
}

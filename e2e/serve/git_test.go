package serve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/e2e/harness"
	"github.com/millrace/millrace/internal/testserver"
)

func git(p *harness.Project, args ...string) string {
	p.T.Helper()
	return testserver.Git(p.T, p.Dir, args...)
}

func wantGit(p *harness.Project, want string, args ...string) {
	p.T.Helper()
	if got := git(p, args...); got != want {
		p.T.Fatalf("git %s gave\n%s\nand should give\n%s", strings.Join(args, " "), got, want)
	}
}

// commitFiles writes and commits with the git program.
func commitFiles(p *harness.Project, files map[string]string) {
	p.T.Helper()
	for name, text := range files {
		p.Write(name, text)
		git(p, "add", "--force", name)
	}
	git(p, "commit", "-m", "By the git program")
}

func (d designer) commit(name, text string) {
	d.T.Helper()
	d.Write(name, text)
	d.ask("POST /git/commit", object{"message": "Change " + name, "paths": []string{name}}).Require(200)
}

func TestCommitsAndBranchesAreGits(t *testing.T) {
	t.Parallel()
	d := newDesigner(t, map[string]string{"a.sql": "1\n2\n", "a/b.sql": "b\n", "a-b.sql": "", "w.duckdb": "x", "data/.gitignore": "*.csv\n!kept.csv\n", "data/x.csv": "", "data/kept.csv": ""})
	p := d.Project
	d.ask("GET /git/status", nil).Require(200, `"repository":false`)
	d.ask("GET /git/log", nil).Require(409)
	d.ask("POST /git/init", nil).Require(200, `"branch":"main"`)
	d.ask("POST /git/init", nil).Require(409)
	var status struct{ Changes []struct{ Path string } }
	d.ask("GET /git/status", nil).JSON(&status)
	var paths []string
	for _, change := range status.Changes {
		paths = append(paths, change.Path)
	}
	wantGit(p, strings.Join(paths, "\n"), "ls-files", "--others", "--exclude-standard")
	d.ask("POST /git/commit", object{"message": "Start", "paths": []string{"a"}}).Require(400, "is a folder")
	d.ask("POST /git/commit", object{"message": "Start", "paths": paths}).Require(200)
	wantGit(p, "editor <editor@millrace.invalid> Start", "log", "--format=%an <%ae> %s")
	wantGit(p, "", "status", "--porcelain")

	d.Write(".gitignore", "*.duckdb\n")
	git(p, "add", "--force", ".millrace/files.lock", ".gitignore")
	lacks(t, d.ask("GET /git/status", nil).Require(200, ".gitignore").Body, ".millrace")
	d.ask("POST /git/commit", object{"message": "State", "paths": []string{".millrace/files.lock"}}).Require(400)
	d.Write("a.sql", "1\n3\n")
	var diff struct{ Files []struct{ Patch string } }
	d.ask("GET /git/diff?path=a.sql", nil).Require(200, `"before":"1\n2\n"`).JSON(&diff)
	wantGit(p, strings.TrimSpace(diff.Files[0].Patch), "diff", "--full-index", "a.sql")
	d.ask("POST /git/commit", object{"message": "Three", "paths": []string{"a.sql"}}).Require(200)
	wantGit(p, "a.sql", "show", "--name-only", "--format=")
	git(p, "reset", "--quiet")
	d.ask("POST /git/discard", object{"paths": []string{".gitignore"}}).Require(200, `"changes":[]`)
	d.ask("GET /git/diff?commit=HEAD", nil).Require(200, `"after":"1\n3\n"`)
	d.ask("GET /git/log?limit=1", nil).Require(200, `"next":"`+git(p, "rev-parse", "HEAD"))
	lacks(t, d.ask("GET /git/log?path=a%2Fb.sql", nil).Require(200, "Start").Body, "Three")

	d.ask("POST /git/branches", object{"name": "../x"}).Require(400)
	d.ask("POST /git/branches", object{"name": "work/new"}).Require(200, `"name":"work/new"`)
	d.ask("POST /git/branches", object{"name": "work"}).Require(409)
	d.ask("POST /git/switch", object{"branch": "work/new"}).Require(200)
	if err := os.RemoveAll(filepath.Join(d.Dir, "a")); err != nil {
		t.Fatal(err)
	}
	d.Write("a", "a file now")
	d.ask("POST /git/commit", object{"message": "Flatten", "paths": []string{"a"}}).Require(409)
	d.ask("POST /git/commit", object{"message": "Flatten", "paths": []string{"a", "a/b.sql"}}).Require(200)
	d.commit("a.sql", "4\n")
	d.Write("a.sql", "not committed")
	d.Write("a-b.sql", "comes along")
	d.ask("POST /git/switch", object{"branch": "main"}).Require(409, "a.sql")
	d.wantOnDisk("a", "a file now")
	d.Write("a.sql", "4\n")
	d.ask("POST /git/switch", object{"branch": "main"}).Require(200)
	wantGit(p, "## main\n M a-b.sql", "status", "--porcelain", "--branch")
	d.Write("a/new.sql", "in the way")
	d.ask("POST /git/switch", object{"branch": "work/new"}).Require(409, "a/new.sql")
	d.wantOnDisk("w.duckdb", "x")
	git(p, "fsck", "--strict")
}

func TestPullAndPush(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http", "ssh"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			host, d, other := testserver.StartGitHost(t), newDesigner(t, nil), harness.NewProject(t, nil)
			p := d.Project
			d.ask("POST /git/init", nil).Require(200)
			d.commit(".gitignore", ".millrace\n")
			d.commit("a.sql", "1\n2\n3\n4\n5\n")
			signIn(d, host, protocol)
			d.ask("POST /git/push", nil).Require(200, `"upstream":"origin/main","ahead":0`)
			git(other, "clone", host.Dir, ".")
			theyPush := func(files map[string]string) {
				git(other, "pull", "--ff-only")
				commitFiles(other, files)
				git(other, "push")
			}
			d.ask("POST /git/pull", nil).Require(200, "up-to-date")

			theyPush(map[string]string{"b.sql": "b\n"})
			git(p, "gc", "--quiet")
			d.Write("b.sql", "mine")
			d.ask("POST /git/pull", nil).Require(409, "b.sql")
			d.ask("POST /git/discard", object{"paths": []string{"b.sql"}}).Require(200, `"behind":1`)
			d.ask("POST /git/pull", nil).Require(200, "fast-forward")

			theyPush(map[string]string{"a.sql": "one\n2\n3\n4\n5\n", "c.sql": "c\n"})
			d.commit("a.sql", "1\n2\n3\n4\nfive\n")
			d.ask("POST /git/push", nil).Require(409, "pull first")
			merged := git(p, "merge-tree", "--write-tree", "HEAD", "origin/main")
			d.ask("POST /git/pull", nil).Require(200, `"outcome":"merged"`)
			wantGit(p, merged, "rev-parse", "HEAD^{tree}")
			d.ask("POST /git/push", nil).Require(200)

			theyPush(map[string]string{"b.sql": "theirs\n", "d.sql": "d\n"})
			d.commit("b.sql", "ours\n")
			before := git(p, "rev-parse", "HEAD")
			var pulled struct{ Theirs string }
			d.ask("POST /git/pull", nil).Require(200, `"conflicts":[{"path":"b.sql","base":"b\n","ours":"ours\n","theirs":"theirs\n"}]`).JSON(&pulled)
			resolve := func(theirs string) object {
				return object{"resolutions": object{"theirs": theirs, "files": object{"b.sql": object{"take": "text", "text": "both\n"}}}}
			}
			d.ask("POST /git/pull", resolve(before)).Require(200, `"outcome":"conflicts"`)
			wantGit(p, before, "rev-parse", "HEAD")
			wantGit(p, "", "status", "--porcelain")
			d.ask("POST /git/pull", resolve(pulled.Theirs)).Require(200, `"outcome":"merged"`)
			d.ask("POST /git/push", nil).Require(200)
			d.wantOnDisk("b.sql", "both\n")
			wantGit(p, testserver.Git(t, host.Dir, "rev-parse", "main"), "rev-parse", "HEAD")
			wantGit(p, "", "status", "--porcelain")

			git(other, "push", "origin", "main:feature")
			theyPush(map[string]string{".millrace/planted": "x"})
			d.ask("POST /git/pull", nil).Require(409, "not among the project's files")
			d.wantOnDisk(".millrace/planted", "")
			d.ask("POST /git/switch", object{"branch": "feature"}).Require(200, `"upstream":"origin/feature"`)
			git(p, "fsck", "--strict")
			lacks(t, d.onDisk(".git/config")+d.server.Get("/api/v1/audit").Body+d.server.Stderr(), host.Token, host.Passphrase, "PRIVATE KEY")
			d.ask("DELETE /git/remotes/origin", nil).Require(200, `"remotes":[]`)
			wantGit(p, "", "branch", "--remotes")
		})
	}
}

// signIn sets the remote up, after each way of getting that wrong.
func signIn(d designer, host *testserver.GitHost, protocol string) {
	const origin = "PUT /git/remotes/origin"
	for name, value := range map[string]string{"token": host.Token, "key": host.Key, "passphrase": host.Passphrase} {
		d.ask("PUT /secrets/"+name, object{"value": value}).Require(200)
	}
	d.ask(origin, object{"url": host.Dir}).Require(400)
	d.ask(origin, object{"url": strings.Replace(host.HTTP, "//", "//git:"+host.Token+"@", 1)}).Require(400, "tokenSecret")
	if protocol == "http" {
		d.ask(origin, object{"url": host.HTTP, "tokenSecret": "passphrase"}).Require(200)
		d.ask("POST /git/push", nil).Require(502, "refused the login")
		d.ask(origin, object{"url": host.HTTP, "tokenSecret": "token"}).Require(200)
		wantGit(d.Project, host.HTTP, "remote", "get-url", "origin")
		return
	}
	remote := object{"url": host.SSH, "keySecret": "key", "passphraseSecret": "passphrase"}
	d.ask(origin, remote).Require(200)
	d.ask("POST /git/push", nil).Require(400, "knownHosts")
	address, _, _ := strings.Cut(host.KnownHost, " ")
	_, otherKey, _ := strings.Cut(testserver.StartGitHost(d.T).KnownHost, " ")
	remote["knownHosts"] = []string{address + " " + otherKey}
	d.ask(origin, remote).Require(200)
	d.ask("POST /git/push", nil).Require(502, "host key")
	remote["knownHosts"] = []string{host.KnownHost}
	d.ask(origin, remote).Require(200)
}

func TestAProjectInAFolderOfItsRepositoryKeepsToThat(t *testing.T) {
	t.Parallel()
	top := harness.NewProject(t, nil)
	git(top, "init", "--initial-branch=main")
	commitFiles(top, map[string]string{".gitignore": ".millrace\n*.tmp\n", "etl/a.sql": "a", "app.py": "1"})
	git(top, "switch", "--create", "app")
	commitFiles(top, map[string]string{"app.py": "2"})
	top.Write("other.py", "")
	top.Write("etl/a.tmp", "")
	p := *top
	p.Dir = filepath.Join(top.Dir, "etl")
	d := designer{Project: &p, server: p.Serve()}.as("editor")
	d.ask("GET /git/status", nil).Require(200, `"changes":[]`)
	d.commit("a.sql", "b")
	wantGit(top, "etl/a.sql", "show", "--name-only", "--format=")
	wantGit(top, "?? other.py", "status", "--porcelain")
	d.ask("POST /git/commit", object{"message": "Out", "paths": []string{"../other.py"}}).Require(400)
	d.ask("POST /git/switch", object{"branch": "main"}).Require(409, "app.py")
	lacks(t, d.ask("GET /git/log", nil).Require(200).Body, `"id":"`+git(top, "rev-parse", "HEAD~"))
}

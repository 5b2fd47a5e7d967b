package project_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/project"
	"github.com/millrace/millrace/internal/replicate"
	"github.com/millrace/millrace/internal/secret"
)

const shop = `name: shop
connections:
  shop: postgres://reader:${secret.dev}@localhost/shop
  file: sqlite:data/shop.db
environments:
  dev: {warehouse: "duckdb:dev.duckdb", variables: {region: eu, limit: 010}}
  prod:
    connections: {shop: "postgres://reader:${secret.prod}@db.example.com/shop"}
schedules:
  orders: {job: load.orch.yaml, every: 5m, environment: prod}
  shop: {sync: shop.sync.yaml, follow: true}
`

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, contents := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// open loads an environment in which every secret but prod is set.
func open(dir, name string) (*project.Environment, error) {
	p, err := project.Load(dir)
	if err != nil {
		return nil, err
	}
	return p.Environment(name, secret.NewStore(func(variable string) (string, bool) {
		return "p@ss/word", !strings.EqualFold(variable, "MILLRACE_SECRET_PROD")
	}))
}

func readSync(dir, environment, file string) (replicate.Config, error) {
	env, err := open(dir, environment)
	if err != nil {
		return replicate.Config{}, err
	}
	return env.ReadSync(file)
}

func TestSyncFile(t *testing.T) {
	dir := folder(t, map[string]string{"millrace.yaml": shop, "my.shop.sync.yaml": `type: sync
from: shop
schema: raw
mode: cdc
write: mirror
schemaChanges: all
unfit: fail
connections: 3
interval: 90s
tables:
  public.*:
  public.notes: {mode: full, unfit: null}
`})
	got, err := readSync(dir, "", "my.shop.sync.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if password, _ := got.From.URL.User.Password(); password != "p@ss/word" || got.To.Path != filepath.Join(dir, "dev.duckdb") {
		t.Errorf("from %s to %s", got.From.URL, got.To)
	}
	want := replicate.Config{
		Name: "my.shop", From: got.From, To: got.To, Schema: "raw", Connections: 3, SchemaChanges: replicate.AdoptAll, Interval: 90 * time.Second,
		Defaults: replicate.Options{Mode: "cdc", Write: "mirror", Unfit: "fail"},
		Tables: []replicate.Rule{
			{Pattern: "public.*"},
			{Pattern: "public.notes", Options: replicate.Options{Mode: "full", Unfit: "null"}},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPathsInFlagsAreTheWorkingDirectorys(t *testing.T) {
	dir, work := folder(t, map[string]string{"millrace.yaml": shop}), t.TempDir()
	env, err := open(dir, "dev")
	if err != nil {
		t.Fatal(err)
	}
	if v := env.Jobs.Variables; len(v) != 2 || v[0].Name != "region" || v[0].Default.Text != "eu" || v[1].Default.Text != "010" || !v[1].Shared {
		t.Errorf("variables: %v", v)
	}
	got, err := env.SyncFromFlags(project.SyncFlags{From: "file", To: "duckdb:w.duckdb", Tables: []string{"a", " b"}}, work)
	if err != nil || got.From.Path != filepath.Join(dir, "data/shop.db") || got.To.Path != filepath.Join(work, "w.duckdb") ||
		!reflect.DeepEqual(got.Tables, []replicate.Rule{{Pattern: "a"}, {Pattern: "b"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFolderWithoutProjectFile(t *testing.T) {
	dir := folder(t, map[string]string{"s.yaml": "name: mine\nfrom: sqlite:a.db\n"})
	got, err := readSync(dir, "", "s.yaml")
	if err != nil || got.Name != "mine" || got.To.Path != filepath.Join(dir, ".millrace/warehouse.duckdb") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ project, environment, sync, want string }{
		{shop, "prod", "from: shop", "millrace.yaml:8: connection shop: secret prod is not set"},
		{shop, "test", "from: shop", "choose from dev, prod"},
		{shop, "", "from: shoop", `s.yaml:1: from: "shoop" is neither`},
		{shop, "", "mode: cdc", "s.yaml: from is missing"},
		{shop, "", "from: shop\nmode: fast", `s.yaml:2: mode "fast" is unknown; choose from`},
		{shop, "", "from: shop\ntables:\n  a: {overlap: soon}", `s.yaml:3: overlap "soon" is neither`},
		{shop, "", "from: shop\ntables:\n  a: {timeZone: CEST}", `s.yaml:3: timeZone "CEST" is unknown`},
		{shop, "", "from: shop\ntables: []", "s.yaml:2: tables is empty"},
		{shop, "", "from: shop\nconnections: 0", "s.yaml:2: connections must be above zero"},
		{shop, "", "form: shop", `s.yaml:1: unknown key "form"; did you mean "from"?`},
		{shop, "", "pipeline: {}\ntype: orchestration", "s.yaml:2: a sync file has exactly type: sync"},
		{"connections: {a: x://u:b,hunter2@h}", "", "from: a", "millrace.yaml:1: write a connection as"},
		{"environments:\n  dev: {warehouse: w.duckdb}", "", "from: sqlite:a", "millrace.yaml:2: warehouse: "},
		{"schedules:\n  a: {every: 5m}", "", "", "millrace.yaml:2: schedule"},
		{"schedules:\n  a: {job: j, environment: x}", "", "", `millrace.yaml:2: schedule "a" has the unknown environment`},
	} {
		_, err := readSync(folder(t, map[string]string{"millrace.yaml": c.project, "s.yaml": c.sync}), c.environment, "s.yaml")
		if !fault.IsUsage(err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestInitWritesAValidProjectAndKeepsFiles(t *testing.T) {
	dir := folder(t, map[string]string{".gitignore": "mine\n"})
	written, err := project.Init(dir)
	if err != nil || !reflect.DeepEqual(written, []string{"millrace.yaml", "source.sync.yaml"}) {
		t.Fatalf("wrote %v, %v", written, err)
	}
	if config, err := readSync(dir, "", project.StarterSync); err != nil || config.From.Scheme != "postgres" {
		t.Errorf("got %+v, %v", config, err)
	}
	if again, err := project.Init(dir); err != nil || len(again) > 0 {
		t.Errorf("second time: wrote %v, %v", again, err)
	}
}

func TestAnExcerptHasOnlyWhatASyncNeeds(t *testing.T) {
	const whole = `
name: shop # a comment
connections: &all {used: "sqlite:a.db", spare: "postgres://u:hidden@h/d", store: "duckdb:w.duckdb"}
mail: {password: hidden}
environments:
  dev: {connections: {used: "postgres://u:hidden@h/d"}}
  prod: {git: main, warehouse: store, connections: *all, variables: {v: hidden}}
`
	dir := t.TempDir()
	load := func(text string) *project.Project {
		p, err := project.LoadWith(dir, func(string) ([]byte, error) { return []byte(text), nil })
		if err != nil {
			t.Fatal(err, text)
		}
		return p
	}
	excerpt, err := load(whole).Excerpt("prod", []byte("from: used"))
	if err != nil || strings.Contains(string(excerpt), "hidden") || strings.Contains(string(excerpt), "git") {
		t.Fatalf("got %s, %v", excerpt, err)
	}
	env, err := load(string(excerpt)).Environment("prod", secret.NewStore(func(string) (string, bool) { return "", false }))
	if err != nil {
		t.Fatal(err)
	}
	from, _ := env.Endpoint("used", dir)
	if to, _ := env.Warehouse(); from.Path != filepath.Join(dir, "a.db") || to.Path != filepath.Join(dir, "w.duckdb") {
		t.Errorf("got %s and %s from %s", from, to, excerpt)
	}
}

func TestNoPathLeadsOutOfTheProjectOrIntoItsState(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, ".millrace"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"out": t.TempDir(), "state": ".millrace", "here": ".", "dangling": "../yet-to-be"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	for path, open := range map[string]bool{
		"a.yaml": true, "new/deep/a.yaml": true, "here/a.yaml": true, "": false, "../a": false, "/a": false, "a/../../b": false, "a\x00": false,
		".millrace/history.db": false, ".Millrace/x": false, ".git/config": false, "out/a": false, "state/a": false, "here/state/a/b": false, "dangling": false,
	} {
		if err := p.CheckPath(path); (err == nil) != open {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

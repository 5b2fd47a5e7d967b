package main

import (
	"slices"
	"strings"
	"testing"
)

func TestTheSecretCommand(t *testing.T) {
	sh := newShell(t)
	sh.variables["HOME"], sh.variables["MILLRACE_SECRET_OTHER"] = t.TempDir(), "x"
	sh.write("millrace.yaml", "environments: {dev: {}, prod: {}, none: {secrets: []}}")
	expectNames := func(environment string, want ...string) {
		t.Helper()
		var listed struct{ Names []string }
		if sh.runJSON(0, &listed, "secret", "list", "--env", environment); listed.Names == nil || !slices.Equal(listed.Names, want) {
			t.Errorf("%s has %q, want %q", environment, listed.Names, want)
		}
	}
	expectNames("dev")
	sh.stdin = "kept.duckdb\n"
	sh.expectText(sh.run(0, "secret", "set", "file").stdout, ".config/millrace/secrets.key")
	sh.expectText(sh.run(0, "secret", "set", "other").stderr, "MILLRACE_SECRET_OTHER wins")
	expectNames("dev", "file", "other")
	expectNames("prod")

	sh.sqlite("shop.db", "CREATE TABLE t (id INTEGER PRIMARY KEY)")
	sync := []string{"sync", "--from", "sqlite:shop.db", "--to", "duckdb:${secret.file}"}
	sh.run(0, sync...)
	if !slices.Contains(sh.files(), "kept.duckdb") {
		t.Errorf("the project has %q", sh.files())
	}
	sh.expectText(sh.run(2, append(sync, "--env", "prod")...).stderr, "MILLRACE_SECRET_FILE, or run millrace secret set file --env prod")

	for want, args := range map[string][]string{
		"from a prompt":       {"set", "name", "hunter2"},
		"only the secret's":   {"set", "name=hunter2"},
		`did you mean "file"`: {"delete", "fil"},
		"has no local store":  {"set", "name", "--env", "none"},
		"nearest is list":     {"lsit"},
	} {
		said := sh.run(2, append([]string{"secret"}, args...)...).stderr
		if sh.expectText(said, want); strings.Contains(said, "hunter2") {
			t.Errorf("the value is repeated in %s", said)
		}
	}
	sh.stdin = "\n"
	sh.expectText(sh.run(2, "secret", "set", "file").stderr, "standard input is empty")
	sh.run(0, "secret", "delete", "other")
	expectNames("dev", "file")
}

func TestMistakesInTheListOfStores(t *testing.T) {
	sh := newShell(t)
	for store, want := range map[string]string{
		"{type: vault}":                                 "choose from aws, azure, files, google, local",
		"{type: files}":                                 "needs dir",
		"{type: google}":                                "needs project",
		"{type: aws, vault: x}":                         "takes no vault",
		"{type: local, cloud: {}}":                      "takes no cloud",
		"{type: aws, prefx: x}":                         `"prefix"`,
		`{type: aws, prefix: "${env}/"}`:                "takes no ${...}",
		"{type: aws, names: [a]}":                       "a: ID#KEY",
		"{type: aws, endpoint: localhost}":              "must be a URL",
		"{type: google, project: p, region: a.b/}":      "region must be",
		`{type: azure, vault: "http://localhost:8200"}`: "Key Vault's name",
		"{type: local, keyFile: secrets.key}":           "inside the project",
		"{type: local, keyFile: ~/key}":                 "takes no ~",
	} {
		sh.write("millrace.yaml", "environments:\n  dev:\n    secrets:\n      - "+store)
		sh.expectText(sh.run(2, "secret", "list").stderr, "millrace.yaml:4", want)
	}
}

func TestAPasswordFieldNeverRepeatsWhatItHolds(t *testing.T) {
	sh := newShell(t)
	sh.write("millrace.yaml", "secrets: [{type: local}, {type: files, dir: ., prefix: x_}]")
	sh.write("query.orch.yaml", `pipeline:
  components:
    Query:
      type: database-query
      parameters: {connectionUrl: "sqlite:shop.db", password: hunter2, basicAdvancedMode: Advanced, sqlQuery: SELECT 1, targetTable: t}
`)
	out := sh.runContext(t.Context(), "run", "query.orch.yaml")
	if sh.expectText(out.stderr, "MILLRACE_SECRET_NAME, or run millrace secret set NAME"); out.status == 0 || strings.Contains(strings.ToLower(out.stderr), "hunter2") {
		t.Errorf("%+v", out)
	}
}

package yamlfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/yamlfile"
)

type limits struct {
	Count int           `yaml:"count"`
	Every time.Duration `yaml:"every"`
}

type settings struct {
	limits
	Name   yamlfile.Text        `yaml:"name"`
	Tags   []string             `yaml:"tags"`
	On     *bool                `yaml:"enabled"`
	Tables yamlfile.Map[limits] `yaml:"tables"`
	Later  yamlfile.Unsupported `yaml:"later"`
}

func load(t *testing.T, contents string) (s settings, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	node, err := yamlfile.Read(path)
	if err != nil {
		return s, err
	}
	return s, yamlfile.Decode(path, node, &s)
}

func TestADurationMayCountDays(t *testing.T) {
	if s, err := load(t, "every: 7d\n"); err != nil || s.Every != 168*time.Hour {
		t.Errorf("got %v, %v", s.Every, err)
	}
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	const clean = "# top\nname: Zoë\ncount: '3'\ntags: [007, no]\ntables:\n  b: &b {count: 1, every: 5m}\n  a: {<<: *b, count: 2}\n  c:\n"
	want := settings{
		limits: limits{Count: 3}, Name: yamlfile.Text{Value: "Zoë", Line: 2}, Tags: []string{"007", "no"},
		Tables: yamlfile.Map[limits]{
			{Key: "b", Line: 6, Value: limits{1, 5 * time.Minute}},
			{Key: "a", Line: 7, Value: limits{2, 5 * time.Minute}},
			{Key: "c", Line: 8},
		},
	}
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, contents := range []string{clean, "\ufeff" + clean, windows, little, big, clean + "---\n"} {
		if got, err := load(t, contents); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", contents, got, err)
		}
	}
}

func TestMistakesNameLineAndFix(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, c := range []struct{ contents, want string }{
		{"name: a\ncuont: 1\n", `:2: unknown key "cuont"; did you mean "count"?`},
		{"tables:\n  a:\n    evry: 1s\n", `:3: unknown key "evry"; did you mean "every"?`},
		{"name: a\ncount: 1\nname: b\n", `:3: duplicate key "name", first on line 1`},
		{"tables:\n\ta: {}\n", ":2: malformed YAML (found character that cannot start any token); indent with spaces"},
		{"name: a\ntables:\n  a: {}\n  b: {}\n c: {}\ncount: 1\n", ":5: malformed YAML"},
		{"name: a\ntables: {a: x://u:${secret.hunter2}@h}\ncount: 1\n", ":2: malformed YAML"},
		{"count: 1\nname: *hunter2\ntags: []\n", ":2: malformed YAML (unknown anchor); quote"},
		{"count: x://u:hunter2@h\n", ":1: count must be a whole number"},
		{"name:\u00a0a\ncount: 1\n", ":1: malformed YAML (mapping values are not allowed in this context); replace the non-breaking"},
		{"count: 1.5\n", ":1: count must be a whole number"},
		{"{name: x://u:a,hunter2@h}\n", ":1: unknown key (not shown)"},
		{"every: 5\n", ":1: every must be a duration"},
		{"enabled: maybe\n", ":1: enabled must be true or false"},
		{"tags: a\n", ":1: tags must be a list"},
		{"name: [a]\n", ":1: name must be one value"},
		{"later: 1\n", ":1: later is not supported"},
		{"just words\n", ":1: the file must hold KEY: VALUE pairs"},
		{"name: a\n---\nname: b\n", ":2: a second document"},
		{"count: 1\nname: Zo\xeb\n", ":2: this is not UTF-8"},
		{"tags: &a [*a]\n", ":1: aliases"},
		{bomb, ":6: aliases"},
		{"tags: [" + strings.Repeat("a,", 2_000_000) + "]", ": the file has more than 2000000 lines, commas and brackets"},
		{strings.Repeat("# padding\n", 2<<20), ": the file is larger"},
	} {
		_, err := load(t, c.contents)
		if !fault.IsUsage(err) || !strings.Contains(err.Error(), "f.yaml"+c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %s", c.contents, err, c.want)
		}
	}
}

func TestMissingAndEmptyFiles(t *testing.T) {
	if _, err := yamlfile.Read(filepath.Join(t.TempDir(), "none.yaml")); !errors.Is(err, fs.ErrNotExist) || !fault.IsUsage(err) {
		t.Errorf("missing file: %v", err)
	}
	if got, err := load(t, "# nothing\n"); err != nil || !reflect.DeepEqual(got, settings{}) {
		t.Errorf("empty file: %+v, %v", got, err)
	}
}

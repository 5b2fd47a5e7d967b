package keeper_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/secret"
	"github.com/millrace/millrace/internal/secret/keeper"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keyBy(variable, value string) keeper.Key {
	return keeper.FindKey(func(name string) (string, bool) { return map[string]string{variable: value}[name], name == variable }, "")
}

func keyOf(letter string) keeper.Key {
	return keyBy(secret.KeyVariable, base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32))))
}

// version1 was made by another implementation of AES-GCM, and must always open.
const version1 = `{"format": "millrace-secrets", "version": 1, "keyId": "70a9ac6b85ae9e60", "sealed": "AAECAwQFBgcICQoLEf+HRmugpE9h7GXkS4ZvZcXMxzUmb9MR5doMulOPJDR6vbs="}`

func TestVersion1Opens(t *testing.T) {
	store := keeper.Local{Dir: t.TempDir(), Environment: "dev", Key: keyOf("k")}
	must(t, os.WriteFile(store.Path(), []byte(version1), 0o600))
	if got, err := store.Read(t.Context(), "shop"); got != "é\xff\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStoreThatCannotBeOpenedIsNotWrittenOver(t *testing.T) {
	home := t.TempDir()
	for _, c := range []struct {
		contents, want string
		key            keeper.Key
	}{
		{version1, "another key than that in MILLRACE_SECRETS_KEY", keyOf("x")},
		{version1, "holds no key", keyBy(secret.KeyVariable, "a passphrase")},
		{version1, "restore that file", keyBy("HOME", home)},
		{version1, "no home folder", keyBy("HOME", "")},
		{"", "is damaged", keyOf("k")},
		{version1[:len(version1)-9], "is damaged", keyOf("k")},
		{strings.Replace(version1, `"sealed": "A`, `"sealed": "B`, 1), "is damaged", keyOf("k")},
		{strings.Replace(version1, `"version": 1`, `"version": 0`, 1), "is damaged", keyOf("k")},
		{strings.Replace(version1, `"version": 1`, `"version": 2`, 1), "a newer Millrace", keyOf("k")},
	} {
		store := keeper.Local{Dir: t.TempDir(), Environment: "dev", Key: c.key}
		must(t, os.WriteFile(store.Path(), []byte(c.contents), 0o600))
		err := store.Set(t.Context(), "new", secret.NewValue("value"))
		if after, _ := os.ReadFile(store.Path()); !fault.IsUsage(err) || !strings.Contains(err.Error(), c.want) || string(after) != c.contents {
			t.Errorf("got %v and the file %q; want %q", err, after, c.want)
		}
	}
	if made, _ := os.ReadDir(home); len(made) > 0 {
		t.Error("a lost key was replaced")
	}
}

func TestFilesAreTheOwnersAloneAndShowNothing(t *testing.T) {
	store := keeper.Local{Dir: filepath.Join(t.TempDir(), "secrets"), Environment: "a/b", Key: keyBy("HOME", t.TempDir())}
	must(t, store.Set(t.Context(), "shop_password", secret.NewValue("hunter2")))
	for path, want := range map[string]os.FileMode{store.Dir: 0o700, store.Path(): 0o600, store.Key.String(): 0o600, filepath.Dir(store.Key.String()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want %v", path, info, err, want)
		}
	}
	if contents, _ := os.ReadFile(store.Path()); bytes.Contains(contents, []byte("hunter2")) || bytes.Contains(contents, []byte("shop")) {
		t.Errorf("the file has %s", contents)
	}
	must(t, os.Chmod(store.Key.String(), 0o644))
	if _, err := store.Names(); !strings.Contains(fmt.Sprint(err), "chmod 600") {
		t.Errorf("with an open key, got %v", err)
	}
}

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "secrets")
	must(t, os.MkdirAll(filepath.Join(dir, "folder"), 0o700))
	for contents, want := range map[string]string{
		"plain": "plain", "  spaced  \n": "  spaced  ", "\ufeffwindows\r\n": "windows", "a\nb\n\n": "a\nb\n", "cr\r": "cr\r",
		"\n": "is empty", "\xff\xfep\x00": "UTF-16", strings.Repeat("x", 2<<20): "more than 1 MiB",
	} {
		must(t, os.WriteFile(filepath.Join(dir, "name"), []byte(contents), 0o600))
		if got, err := (keeper.Files{Dir: dir}).Read(t.Context(), "name"); got != want && (!fault.IsUsage(err) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.20q gave %q, %v; want %q", contents, got, err, want)
		}
	}
	for _, c := range []struct{ dir, id, want string }{
		{dir, "absent", "no such secret"}, {dir + "/folder", "../name", "no such secret"}, {dir, "folder", "is a directory"}, {dir + "/unmounted", "name", "folder is not there"},
	} {
		if _, err := (keeper.Files{Dir: c.dir}).Read(t.Context(), c.id); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gave %v, want %q", c.id, err, c.want)
		}
	}
}

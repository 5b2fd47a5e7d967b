package testserver

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The PostgreSQL versions at the ends of the supported range.
const (
	OldestPostgres = 14
	NewestPostgres = 18
)

// toolsDir is where scripts/install-tools puts what it installs. Root's is
// outside its home, since servers run as another user.
func toolsDir() string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	if os.Geteuid() == 0 {
		cache = "/var/cache"
	}
	return cmp.Or(os.Getenv("MILLRACE_TEST_TOOLS"), filepath.Join(cache, "millrace-test"))
}

// Launchers is the folder with scripts for the programs that were unpacked for a user who is not root.
func Launchers() string { return filepath.Join(toolsDir(), "bin") }

// Installed is the path of something in the tools' folder, which must be there.
func Installed(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(toolsDir(), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is not installed: run scripts/install-tools", path)
	}
	return path
}

// findPostgres returns the folder of a major version's programs. For zero it
// prefers the system's own server, of any supported version.
func findPostgres(version int) (string, error) {
	for _, pattern := range []string{
		"/usr/lib/postgresql/%d/bin",
		"/usr/pgsql-%d/bin",
		"/opt/homebrew/opt/postgresql@%d/bin",
		"/usr/local/opt/postgresql@%d/bin",
		filepath.Join(toolsDir(), "postgresql-%d", "bin"),
	} {
		for v := cmp.Or(version, NewestPostgres); v >= cmp.Or(version, OldestPostgres); v-- {
			bin := fmt.Sprintf(pattern, v)
			if _, err := exec.LookPath(filepath.Join(bin, "initdb")); err == nil {
				return bin, nil
			}
		}
	}
	return "", fmt.Errorf("PostgreSQL %[1]d is not installed: run scripts/install-tools, or install postgresql-%[1]d (Debian) or postgresql@%[1]d (Homebrew)",
		cmp.Or(version, NewestPostgres))
}

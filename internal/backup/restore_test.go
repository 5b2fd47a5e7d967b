package backup_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/backup"
	"github.com/millrace/millrace/internal/project"
)

func TestABackupLargerThanTheDiskIsRefused(t *testing.T) {
	var packed bytes.Buffer
	archive, dir := zip.NewWriter(&packed), t.TempDir()
	manifest, err := archive.Create("manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	_, wrote := io.WriteString(manifest, `{"version": 1, "parts": ["history"]}`)
	_, claimed := archive.CreateRaw(&zip.FileHeader{Name: "history/history.db", UncompressedSize64: 1 << 62})
	path := filepath.Join(dir, "huge.zip")
	if err := errors.Join(wrote, claimed, archive.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err = backup.State{Project: &project.Project{Dir: dir}}.Restore(t.Context(), path, backup.All, false)
	if err == nil || !strings.Contains(err.Error(), "MiB free; make room") {
		t.Errorf("got %v", err)
	}
	if left, err := os.ReadDir(filepath.Join(dir, project.StateFolder)); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
}

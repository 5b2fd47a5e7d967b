package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/internal/conform"
)

func TestNewerNotesAreRefusedAndKept(t *testing.T) {
	const newer = `{"syncs": {"unheardOf": true}, "version": 2}`
	a := &Agent{Dir: t.TempDir()}
	conform.Must(t, os.MkdirAll(filepath.Dir(a.notesFile()), 0o700))
	conform.Must(t, os.WriteFile(a.notesFile(), []byte(newer), 0o600))
	_, err := loadFollowers(t.Context(), a)
	if kept, _ := os.ReadFile(a.notesFile()); err == nil || !strings.Contains(err.Error(), "upgrade Millrace") || string(kept) != newer {
		t.Errorf("got %v, and the file has %s", err, kept)
	}
}

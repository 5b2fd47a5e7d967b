package bounded

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestInputIsReadWholeOrRefused(t *testing.T) {
	text, path := strings.Repeat("0123456789", 5000), filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, read := range map[string]func(int) ([]byte, error){
		"stream": func(most int) ([]byte, error) { return ReadAll(iotest.DataErrReader(strings.NewReader(text)), most) },
		"file":   func(most int) ([]byte, error) { return ReadFile(path, most) },
	} {
		if got, err := read(len(text)); string(got) != text || err != nil {
			t.Errorf("%s at the limit: %d bytes, %v", name, len(got), err)
		}
		if _, err := read(len(text) - 1); !errors.As(err, new(TooLarge)) {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
	if _, err := ReadAll(iotest.ErrReader(io.ErrUnexpectedEOF), 10); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut stream: %v", err)
	}
}

func TestAnArchiveNeedsRoom(t *testing.T) {
	half := &zip.File{FileHeader: zip.FileHeader{UncompressedSize64: 1 << 63}}
	size, dir := Unpacked([]*zip.File{half, half}), filepath.Join(t.TempDir(), "not", "yet")
	if err := CheckRoom(dir, size); size != math.MaxUint64 || err == nil || !strings.Contains(err.Error(), "MiB free") {
		t.Errorf("%d bytes: %v", size, err)
	}
	if err := CheckRoom(dir, 1); err != nil {
		t.Error(err)
	}
}

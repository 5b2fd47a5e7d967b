package bucket_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/folder"
	"github.com/millrace/millrace/internal/folder/foldertest"
)

func TestALocalFolderHoldsPlainFiles(t *testing.T) {
	at := folder.Location{Scheme: folder.Local, Path: t.TempDir()}
	b, err := bucket.Opener{}.Open(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	for _, key := range foldertest.Tree {
		if err := b.WriteAll(t.Context(), key, []byte(key), nil); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join(at.Path, key)); string(got) != key {
			t.Errorf("%s holds %q, %v", key, got, err)
		}
	}
	foldertest.CheckListing(t, func(reach folder.Reach) ([]folder.File, error) {
		return bucket.Opener{}.ListFiles(t.Context(), at, reach)
	})
}

func TestWithoutADriverNoCloudOpens(t *testing.T) {
	if _, err := (bucket.Opener{}).Open(t.Context(), folder.Location{Scheme: folder.S3, Bucket: "lake"}); !errors.Is(err, cloud.ErrLite) {
		t.Errorf("got %v", err)
	}
}
